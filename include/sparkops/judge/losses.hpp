#pragma once

#include <map>
#include <string>
#include <vector>

#include "sparkops/api/pod.hpp"

namespace sparkops::judge {

/// The applications that go with a server which a rollout replaces. It is written on the resource before the eviction,
/// and an entry stays until a rollout sees the application run again.
struct Losses {
  struct Entry {
    std::string server;  // The uid of the one that had it.
    bool has_config = false;

    friend bool operator==(const Entry&, const Entry&) = default;
  };
  std::map<std::string, Entry> by_name;
  bool are_restored = false;  // That was asked for, so whoever finishes the rollout does it.

  /// Throws Fault::Input for an annotation that cannot be read.
  static Losses on(const api::Object& resource);
  /// Null for none.
  [[nodiscard]] Json encode() const;
  /// Those that another server had.
  [[nodiscard]] std::vector<std::string> lost_to(const api::Pod& server) const;

  friend bool operator==(const Losses&, const Losses&) = default;
};

/// "the Serve applications a, b"
std::string name_applications(const std::vector<std::string>& names);

}  // namespace sparkops::judge
