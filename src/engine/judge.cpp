#include "engine/judge.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::engine {
namespace {

std::string reason_for(const std::string& field) {
  if (field.starts_with("executor template")) return "the executor template changed";
  if (field == "executor image") return "the executor image changed";
  if (field.ends_with(".image")) return "the image changed";
  if (field.starts_with("sparkConf")) return "the settings changed";
  if (field.starts_with("rayStartParams")) return "rayStartParams changed";
  if (text::contains(field, ".resources")) return "the resources changed";
  if (text::contains(field, ".env")) return "the environment changed";
  return "the pod template changed";
}

void add_reason(JudgedPod& judged, const std::string& reason) {
  if (std::ranges::find(judged.reasons, reason) == judged.reasons.end()) judged.reasons.push_back(reason);
}

const JudgedPod* same_pod_in(const Reconciliation* other, const std::string& set_name, const api::Pod& pod) {
  const JudgedSet* set = other != nullptr ? other->set_named(set_name) : nullptr;
  if (set == nullptr || set->wanted == nullptr) return nullptr;
  const auto found =
      std::ranges::find_if(set->pods, [&](const JudgedPod& judged) { return judged.pod->meta.uid == pod.meta.uid; });
  return found == set->pods.end() ? nullptr : &*found;
}

class Judge {
 public:
  Judge(const Reconciliation& pass, const Reconciliation* stored, const PlanOptions& options)
      : pass_(pass), stored_(stored), options_(options) {}

  JudgedSet judge(const model::PodSet& set) {
    const auto wanted = std::ranges::find(pass_.desired.pods, set.name, &model::PodTemplate::set);
    JudgedSet judged{.name = set.name, .missing = &set.missing};
    if (wanted != pass_.desired.pods.end()) judged = {set.name, wanted->role, &*wanted, {}, &set.missing};
    const Stamp stamp = judged.wanted != nullptr ? Stamp::of(*judged.wanted) : Stamp{};
    for (const model::Member& member : set.members) {
      JudgedPod& pod = judged.pods.emplace_back(JudgedPod{.member = &member, .pod = member.pod});
      if (judged.wanted == nullptr) {
        pod.reasons = {"its group was removed from the spec"};
      } else if (judged.role != model::Role::Executor) {
        judge_pod(judged, stamp, pod);
      }
    }
    return judged;
  }

  [[nodiscard]] std::vector<model::Note> doubts() const {
    std::vector<model::Note> notes;
    for (const auto& [set, change] : doubts_) {
      notes.push_back(
          model::info(fmt::format("{}: {} is {} on the pod and {} in the spec. With no revision stamp, that may be "
                                  "admission's work, so it counts as in sync; `rollout restart` settles it",
                                  set, change.field, change.before.value_or("unset"), change.after.value_or("unset"))));
    }
    return notes;
  }

 private:
  [[nodiscard]] bool is_overlooked(const std::string& field) const {
    return std::ranges::find(pass_.assessment.operator_overlooks, field) != pass_.assessment.operator_overlooks.end();
  }

  void judge_pod(const JudgedSet& set, const Stamp& wanted, JudgedPod& judged) {
    const model::Comparison& comparison = judged.member->comparison;
    std::optional<Stamp> stamp = Stamp::on(*judged.pod);
    judged.stamped = stamp.has_value();
    if (const JudgedPod* before = same_pod_in(stored_, set.name, *judged.pod);
        !stamp && before != nullptr && !before->stale()) {
      stamp = judged.earned = Stamp::of(*stored_->set_named(set.name)->wanted);
    }
    const std::vector<std::string> edited = stamp ? stamp->inputs_changed_in(wanted) : std::vector<std::string>();
    if (!stamp || !edited.empty()) judged.changes = comparison.certain;
    if (!edited.empty())
      judged.changes.insert(judged.changes.end(), comparison.doubtful.begin(), comparison.doubtful.end());
    if (!stamp && !comparison.doubtful.empty() && comparison.certain.empty() && judged.pod->active())
      doubts_.try_emplace(set.name, comparison.doubtful.front());

    for (const model::Change& change : judged.changes) add_reason(judged, reason_for(change.field));
    for (const std::string& input : edited) {
      if (judged.changes.empty() || input.starts_with("executor")) add_reason(judged, "the " + input + " changed");
    }
    judged.seen_by_operator =
        !judged.member->must_go.empty() ||
        std::ranges::any_of(edited, [&](const std::string& input) { return !is_overlooked(input); }) ||
        (!stamp && std::ranges::any_of(judged.changes,
                                       [&](const model::Change& change) { return !is_overlooked(change.field); }));

    if (const std::string images = live_images_digest(comparison.certain);
        stamp && edited.empty() && !images.empty() && images != stamp->images) {
      judged.changes = image_changes(comparison.certain);
      add_reason(judged, "its image was changed by hand");
    }
    if (!judged.member->must_go.empty()) add_reason(judged, judged.member->must_go);
    const bool asked_now = options_.restart && (options_.group.empty() || options_.group == set.name);
    if (asked_now || judged.pod->meta.annotations.contains(api::keys::restart))
      add_reason(judged, "a restart was asked for");
  }

  const Reconciliation& pass_;
  const Reconciliation* stored_;
  const PlanOptions& options_;
  std::map<std::string, model::Change> doubts_;
};

/// A server's stamp speaks for its executors. Without one, they are the witnesses of what it was started with.
void judge_executors(JudgedSet& executors, JudgedSet& servers) {
  const auto server = std::ranges::find_if(servers.pods, [](const JudgedPod& judged) { return judged.pod->active(); });
  if (server == servers.pods.end()) return;
  const bool vouched_for = (server->stamped || server->earned) && !server->stale();
  for (JudgedPod& executor : executors.pods) {
    if (vouched_for || !executor.pod->meta.owned_by(server->pod->meta.uid)) continue;
    executor.changes = executor.member->comparison.certain;
    for (const model::Change& change : executor.changes) add_reason(executor, reason_for(change.field));
    if (executor.stale() && !server->stale()) add_reason(*server, "its executors were made from an older spec");
  }
}

template <typename Predicate>
int count_pods(const JudgedSet& set, Predicate predicate) {
  return static_cast<int>(std::ranges::count_if(set.pods, predicate));
}

}  // namespace

std::vector<JudgedSet> judge_pods(const Reconciliation& pass, const Reconciliation* stored, const PlanOptions& options,
                                  std::vector<model::Note>& notes) {
  Judge judge(pass, stored, options);
  std::vector<JudgedSet> sets;
  sets.reserve(pass.assessment.sets.size());
  for (const model::PodSet& set : pass.assessment.sets) sets.push_back(judge.judge(set));
  for (JudgedSet& set : sets) {
    if (set.role == model::Role::Executor) judge_executors(set, sets.front());
  }
  std::ranges::move(judge.doubts(), std::back_inserter(notes));
  return sets;
}

int JudgedSet::wanted_count() const {
  return wanted == nullptr ? 0 : wanted->replicas * wanted->hosts;
}
int JudgedSet::active_count() const {
  return count_pods(*this, [](const JudgedPod& judged) { return judged.pod->active(); });
}
int JudgedSet::ready_count() const {
  return count_pods(*this, [](const JudgedPod& judged) { return judged.pod->active() && judged.pod->ready; });
}
int JudgedSet::current_count() const {
  return count_pods(*this, [](const JudgedPod& judged) { return judged.pod->active() && !judged.stale(); });
}
int JudgedSet::finished_count() const {
  return count_pods(*this, [](const JudgedPod& judged) { return judged.pod->finished(); });
}

}  // namespace sparkops::engine
