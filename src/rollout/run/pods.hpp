#pragma once

#include "rollout/run/run.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/watch/informer.hpp"

/// The requests about single pods that several stages make.
namespace sparkops::rollout {

/// Sends the pod as a dry run, and returns it as admitted or why it is not. Throws a transient error.
kube::Reading<api::Pod> dry_run(Run& run, Json pod);
/// Whether a server answers in its own protocol.
bool answers(Run& run, const api::Pod& server);
/// Returns false where the pod is gone, or another has its name.
bool annotate(Run& run, const api::Pod& pod, const StringMap& annotations);
/// Why two copies of a pod must not run at once. It is empty where they may.
std::string why_only_one(Run& run, const Json& pod, bool has_fixed_ports);

/// Creates pods that have names of our choosing, so that a second attempt makes no second pod.
class PodCreator {
 public:
  explicit PodCreator(Run& run) : run_(run) {}

  api::Object create(const Json& pod);

 private:
  api::Object find_namesake(const api::Ref& pod);

  Run& run_;
  std::optional<Time> over_quota_since_;
};

/// Follows pods that the view does not have, such as a trial's.
class PodWatch {
 public:
  PodWatch(Run& run, std::string selector) : run_(run), selector_(std::move(selector)) {}

  std::vector<api::Pod> pods();

 private:
  Run& run_;
  std::string selector_;
  std::optional<watch::Informer> informer_;
  Time last_event_;
};

}  // namespace sparkops::rollout
