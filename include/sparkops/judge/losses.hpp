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
    std::string server;  // The uid of the server that had the application.
    bool has_config = false;

    friend bool operator==(const Entry&, const Entry&) = default;
  };
  std::map<std::string, Entry> by_name;
  bool are_restored = false;  // --restore-serve was given, so any run that finishes the rollout restores them.

  /// Throws Fault::Input for an annotation that cannot be read.
  static Losses on(const api::Object& resource);
  /// The annotation's value, or null if nothing is lost.
  [[nodiscard]] Json encode() const;
  /// The applications that an earlier server had, and this one therefore lost.
  [[nodiscard]] std::vector<std::string> lost_to(const api::Pod& server) const;

  friend bool operator==(const Losses&, const Losses&) = default;
};

/// "the Serve applications a, b"
std::string name_applications(const std::vector<std::string>& names);

}  // namespace sparkops::judge
