#include "sparkops/drift/timeline.hpp"

#include <algorithm>

#include "sparkops/base/version.hpp"

namespace sparkops::drift {
namespace {

using std::chrono::seconds;

/// An operator acts within this time, even on a busy cluster. Pods then take minutes to come or go.
constexpr seconds time_to_act(2);
constexpr std::chrono::minutes time_to_scale(5);

}  // namespace

Timeline::Timeline(const model::Snapshot& snapshot)
    : is_pending_(!snapshot.stored || !snapshot.pending_spec.is_null()),
      generation_(snapshot.wanted.meta.generation),
      created_(snapshot.wanted.meta.created),
      writes_{created_} {
  const bool is_reported = json::integer(snapshot.wanted.body, "status.observedGeneration") == generation_;
  for (const api::Writer& writer : snapshot.wanted.meta.writers) {
    if (writer.wrote_spec) writes_.insert(writer.time);
    if (writer.wrote_status && writer.manager != product_name && is_reported && !is_pending_)
      reported_ = std::max(reported_.value_or(writer.time), writer.time);
  }
  for (const api::Pod& pod : snapshot.pods) first_pod_ = std::min(first_pod_, pod.meta.created);
}

bool Timeline::is_current(const api::Metadata& pod) const {
  // A pod that is older than the resource was left by a deleted resource of the same name.
  if (generation_ == 1) return !is_pending_ && pod.created >= created_;
  return reported_ && has_every_write() && pod.created > last_write();
}

bool Timeline::came_with_scaling(const api::Metadata& pod) const {
  if (!reported_ || pod.created < last_write() || last_write() <= first_pod_) return false;
  return has_every_write() || *reported_ <= pod.created + seconds(1);
}

bool Timeline::seems_current(const api::Metadata& pod) const {
  return !is_pending_ && pod.created > last_write() && !has_removal_since(pod);
}

bool Timeline::ended_in_scaling() const {
  // Any later change of a pod brings a new status too, and says nothing of the write.
  return reported_ && *reported_ - last_write() <= (last_write() > created_ ? seconds(time_to_scale) : time_to_act);
}

bool Timeline::is_original(const api::Metadata& pod) const {
  return pod.created - created_ <= time_to_act;
}

std::int64_t Timeline::timed_writes_since(const api::Metadata& pod) const {
  return std::ranges::count_if(writes_, [&](Time write) { return write > created_ && write >= pod.created; });
}

std::int64_t Timeline::writes_since(const api::Metadata& pod) const {
  const auto earlier = std::ssize(writes_) - timed_writes_since(pod);
  return is_original(pod) ? std::max<std::int64_t>(generation_ - earlier, 0) : timed_writes_since(pod);
}

bool Timeline::has_removal_since(const api::Metadata& pod) const {
  return writes_since(pod) > 0 && timed_writes_since(pod) == 0;
}

}  // namespace sparkops::drift
