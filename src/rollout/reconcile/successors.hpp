#pragma once

#include "rollout/reconcile/expectations.hpp"

namespace sparkops::rollout {

/// Checks that each new pod was made from the new spec, and stamps it so that later runs know.
class Successors {
 public:
  Successors(Run& run, Expectations& expectations) : run_(run), expectations_(expectations) {}

  /// Throws for a pod of the old spec, or of another build than the trial ran.
  Pending verify_all();
  /// Does nothing for a pod that it has stamped already.
  void stamp(const judge::JudgedSet& set, const judge::JudgedPod& judged);

 private:
  void verify(const judge::JudgedSet& set, const judge::JudgedPod& successor);
  bool runs_wanted_image(const model::PodTemplate& wanted, const api::Pod& pod);
  [[noreturn]] void reject(const api::Pod& pod, const std::string& field, const std::string& cause);
  void require_tried_digests(const api::Pod& pod);

  Run& run_;
  Expectations& expectations_;
  std::set<std::string> verified_;  // These sets hold uids.
  std::set<std::string> has_tried_digests_;
  std::map<std::string, Cached<std::string>> admitted_images_;  // By set.
};

}  // namespace sparkops::rollout
