#pragma once

#include <optional>
#include <set>

#include "sparkops/model/snapshot.hpp"

namespace sparkops::drift {

/// When a spec was written, beside when its pods were made. The generation counts every write. managedFields has the
/// time of each manager's last, to the second, unless that only removed a field. So a time alone proves nothing.
class Timeline {
 public:
  explicit Timeline(const model::Snapshot& snapshot);

  /// Whether the spec has not changed since the pod was made.
  [[nodiscard]] bool is_current(const api::Metadata& pod) const;
  /// The pod came with the last write, which the operator took for a change of scale.
  [[nodiscard]] bool came_with_scaling(const api::Metadata& pod) const;
  /// The pod is younger than the last write that has a time.
  [[nodiscard]] bool seems_current(const api::Metadata& pod) const;

  /// The operator answered the last write with a new status, as it does for a replica count and not for a template.
  [[nodiscard]] bool ended_in_scaling() const;
  /// How many writes there have been since the pod was made, at the least.
  [[nodiscard]] std::int64_t writes_since(const api::Metadata& pod) const;
  /// How many of those have a time.
  [[nodiscard]] std::int64_t timed_writes_since(const api::Metadata& pod) const;
  /// There was a write since the pod was made, and it only removed a field.
  [[nodiscard]] bool has_removal_since(const api::Metadata& pod) const;

 private:
  [[nodiscard]] Time last_write() const { return *writes_.rbegin(); }
  [[nodiscard]] bool has_every_write() const { return std::ssize(writes_) >= generation_; }
  [[nodiscard]] bool is_original(const api::Metadata& pod) const;

  bool is_pending_ = false;  // The spec in question is not the stored one.
  std::int64_t generation_ = 0;
  Time created_;
  std::set<Time> writes_;         // The creation included.
  std::optional<Time> reported_;  // When the operator wrote a status for this very generation.
  Time first_pod_ = Time::max();
};

}  // namespace sparkops::drift
