#pragma once

#include <map>
#include <string>

#include "sparkops/drift/timeline.hpp"
#include "sparkops/model/workload.hpp"

namespace sparkops::drift {

/// The verdict on one difference. The evidence is in the change.
struct Finding {
  model::Verdict verdict = model::Verdict::Same;
  model::Change change;
  model::Cause cause = model::Cause::Edit;
  std::string identity;
  std::string settled_by;  // Unknown only.
  bool presumed = false;   // Unknown only: see model::Doubt.

  static Finding of(model::Verdict verdict, const model::Difference& difference, const std::string& evidence = {});
  [[nodiscard]] bool counts() const { return verdict == model::Verdict::Differs || presumed; }
};

/// Where Snapshot::dry_runs has the answer for a set. Another spec has another key.
std::string dry_run_key(const model::PodTemplate& wanted);

/// The evidence for and against each difference: other pods, the times of writes, and dry runs. A pod that is known to
/// match the present spec shows what the operator and admission add, so a difference that it shares is no drift.
class Witnesses {
 public:
  enum class Stamped { No, WithPresentSpec, WithOlderSpec };

  explicit Witnesses(const model::Snapshot& snapshot) : timeline_(snapshot) {}

  /// Takes a pod as evidence. Call it for every pod before the first `weigh`.
  void hear(const model::PodSet& set, const model::Member& member, Stamped stamped);
  void hear_dry_run(const model::PodSet& set, const api::Pod& admitted);

  /// `dated_by` is the pod that read the spec: the pod itself, or an executor's server.
  [[nodiscard]] Finding weigh(const model::PodSet& set, const api::Metadata& dated_by,
                              const model::Difference& difference) const;
  /// The fields in which the pod has the spec's value, and a dry run shows that its successor would not.
  [[nodiscard]] std::vector<Finding> foretold(const model::PodSet& set, const model::Member& member,
                                              const api::Metadata& dated_by) const;
  /// Says that the resource can scale, which explains a new generation.
  void allow_for_scaling() { scales_ = true; }

 private:
  /// How well a pod is known to match the present spec, from the weakest evidence to the strongest.
  enum class Recency { Older, SeemsCurrent, CameWithScaling, Current };

  [[nodiscard]] Recency best_sharing(const model::Difference& difference) const;
  [[nodiscard]] bool is_current(const api::Metadata& pod) const {
    return timeline_.is_current(pod) && !edited_since_.contains(pod.uid);
  }
  [[nodiscard]] bool was_scaled() const { return scales_ && timeline_.ended_in_scaling(); }
  [[nodiscard]] Finding weigh_admission(const model::PodSet& set, const api::Metadata& pod,
                                        const model::Difference& difference) const;
  [[nodiscard]] Finding weigh_default(const api::Metadata& pod, const model::Difference& difference) const;

  Timeline timeline_;
  bool scales_ = false;
  std::set<std::string> edited_since_;                  // By uid. A stamp outweighs any time.
  std::map<std::string, Recency> sharing_;              // By a difference's identity.
  std::map<std::string, const model::Member*> newest_;  // By set.
  std::map<std::string, model::Differences> dry_runs_;  // By set.
};

}  // namespace sparkops::drift
