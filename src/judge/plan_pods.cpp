#include "judge/plan_pods.hpp"

#include <algorithm>
#include <limits>

#include "judge/plan_by_controller.hpp"
#include "judge/restart_notes.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::judge {
namespace {

using model::Action;
using model::Role;

bool is_replaceable(const JudgedPod& judged) {
  return !judged.pod->meta.deleting && judged.member->surplus.empty();
}

bool has_stale(const JudgedSet& set) {
  return set.wanted != nullptr && std::ranges::any_of(set.pods, [](const JudgedPod& judged) {
           return is_replaceable(judged) && judged.stale();
         });
}

/// Replicas that are not ready go first, since they serve nobody.
enum class Precedence { Unready, Superseded, Ready };

Precedence precedence_of(const std::vector<const JudgedPod*>& replica) {
  if (replica.front()->member->is_superseded) return Precedence::Superseded;
  const bool is_ready = std::ranges::all_of(replica, [](const JudgedPod* judged) { return judged->pod->ready; });
  return is_ready ? Precedence::Ready : Precedence::Unready;
}

class PodPlanner {
 public:
  PodPlanner(Reconciliation& reconciliation, const PlanOptions& options)
      : reconciliation_(reconciliation), options_(options), plan_(reconciliation.plan) {}

  void plan() {
    for (const JudgedSet& set : reconciliation_.sets) add_deletions(set);
    if (reconciliation_.assessment.should_serve()) {
      if (options_.replaces_pods) add_replacements();
      for (const JudgedSet& set : reconciliation_.sets) add_verdicts(set);
    } else {
      explain_why_left_alone();
    }
    drop_patches_to_replaced_pods();
    add_stand_in();
    add_creations();
    add_refusals();
  }

 private:
  model::Step& add_step(const JudgedSet& set, const JudgedPod& judged, model::Operation operation, int wave) {
    return plan_.steps.emplace_back(model::Step{.target = judged.pod->ref(),
                                                .operation = std::move(operation),
                                                .part = model::Part::Pods,
                                                .changes = judged.changes(),
                                                .reasons = judged.reasons,
                                                .disrupts = judged.pod->active(),
                                                .set = set.name,
                                                .wave = wave});
  }

  void add_deletions(const JudgedSet& set) {
    for (const JudgedPod& judged : set.pods) {
      if (judged.pod->meta.deleting || (set.wanted != nullptr && judged.member->surplus.empty())) continue;
      model::Step& step = add_step(set, judged, model::Deletion{judged.pod->meta.uid}, 0);
      step.changes.clear();
      if (set.wanted != nullptr) step.reasons = {judged.member->surplus};
      if (set.wanted == nullptr && !options_.prune) step.held_back = "until a rollout with --prune";
    }
  }

  [[nodiscard]] bool is_recreated() const {
    return std::holds_alternative<model::ByRecreate>(reconciliation_.assessment.replacer);
  }

  [[nodiscard]] bool would_operator_notice() const {
    return std::ranges::any_of(reconciliation_.sets, [](const JudgedSet& set) {
      return std::ranges::any_of(set.pods, [](const JudgedPod& judged) {
        return is_replaceable(judged) && judged.stale() && judged.seen_by_operator;
      });
    });
  }

  void add_replacements() {
    const JudgedSet& servers = reconciliation_.servers();
    if (!would_operator_notice()) reconciliation_.assessment.replacer = model::ByEviction();
    const bool server_in_scope = options_.group.empty() || options_.group == servers.name;
    if (is_recreated() || (has_stale(servers) && server_in_scope)) return replace_everything();
    for (const JudgedSet& set : reconciliation_.sets) {
      if (has_stale(set) && set.role != Role::Executor) replace_in_batches(set);
    }
  }

  void replace_everything() {
    const std::string because = is_recreated()
                                    ? reconciliation_.resource->kind->info().operator_name + " replaces every pod"
                                    : "the " + reconciliation_.servers().name + " is replaced";
    for (const JudgedSet& set : reconciliation_.sets) {
      for (const JudgedPod& judged : set.pods) {
        if (set.wanted == nullptr || !is_replaceable(judged) || (judged.pod->finished() && set.role != Role::Server))
          continue;
        const char* awaited =
            set.role == Role::Server ? "its successor answers on its port" : "the wanted pods are ready";
        model::Step& step = add_step(set, judged, model::Replacement{judged.pod->meta.uid, awaited}, 1);
        if (set.role != Role::Server || step.reasons.empty()) step.reasons.push_back(because);
      }
    }
    add_restart_notes(reconciliation_);
  }

  void replace_in_batches(const JudgedSet& set) {
    std::map<std::string, std::vector<const JudgedPod*>> by_name;
    for (const JudgedPod& judged : set.pods) {
      if (is_replaceable(judged))
        by_name[judged.member->replica.empty() ? judged.pod->meta.name : judged.member->replica].push_back(&judged);
    }
    std::multimap<Precedence, std::vector<const JudgedPod*>> replicas;
    for (auto& [name, pods] : by_name) {
      if (std::ranges::any_of(pods, &JudgedPod::stale)) replicas.emplace(precedence_of(pods), pods);
    }
    const bool in_scope = options_.group.empty() || options_.group == set.name;
    const int surge = in_scope ? surge_of(set) : 0;
    const int batch = reconciliation_.lacks_server()
                          ? std::numeric_limits<int>::max()
                          : std::max(1, surge + options_.max_unavailable.of(set.wanted->replicas));
    int position = 0;
    std::optional<Precedence> last;
    for (const auto& [precedence, pods] : replicas) {
      // A superseded worker must not go with one that its successor is still to replace.
      const bool stands_apart = surge > 0 || precedence == Precedence::Superseded || last == Precedence::Superseded;
      if (std::exchange(last, precedence) != precedence && stands_apart) position = 0;
      const int place = position++ % batch;
      if (in_scope && place == 0) ++wave_;
      const bool surges = precedence == Precedence::Ready && place < surge;
      for (const JudgedPod* judged : pods) {
        model::Step& step =
            add_step(set, *judged, model::Replacement{judged->pod->meta.uid, "its successor is ready", surges},
                     in_scope ? wave_ : 0);
        if (step.reasons.empty()) step.reasons.emplace_back("another host of its replica is replaced");
        if (!in_scope) step.held_back = "by --group " + options_.group;
      }
    }
  }

  int surge_of(const JudgedSet& set) {
    if (options_.max_surge.value == 0 || reconciliation_.lacks_server()) return 0;
    if (set.live->cannot_surge.empty()) return options_.max_surge.of(set.wanted->replicas);
    const std::string cause = fmt::format("group {} cannot surge, because {}", set.name, set.live->cannot_surge);
    if (options_.max_unavailable.value == 0) {
      plan_.refusals.push_back({cause, "Allow --max-unavailable 1, or raise the group's size during the rollout."});
    } else {
      plan_.notes.push_back(model::warning(cause));
    }
    return 0;
  }

  void add_verdicts(const JudgedSet& set) {
    const auto first = std::ssize(plan_.doubts);
    for (const JudgedPod& judged : set.pods) {
      if (!is_replaceable(judged)) continue;
      if (judged.verdict != model::Verdict::Same && plan_.verdict != model::Verdict::Differs)
        plan_.verdict = judged.verdict;
      for (const drift::Finding& finding : judged.findings) {
        if (finding.verdict != model::Verdict::Unknown) continue;
        auto doubt = std::find_if(plan_.doubts.begin() + first, plan_.doubts.end(), [&](const model::Doubt& other) {
          return other.change == finding.change && other.presumed == finding.presumed;
        });
        if (doubt == plan_.doubts.end())
          doubt = plan_.doubts.insert(doubt, {set.name, {}, finding.change, finding.settled_by, finding.presumed});
        doubt->pods.push_back(judged.pod->meta.name);
      }
    }
  }

  void drop_patches_to_replaced_pods() {
    std::set<std::string> replaced;
    for (const model::Step& step : plan_.steps) {
      if (step.replaces()) replaced.insert(step.uid());
    }
    std::erase_if(plan_.steps, [&](const model::Step& step) {
      return step.action() == Action::Update && replaced.contains(step.uid());
    });
  }

  void explain_why_left_alone() {
    if (reconciliation_.assessment.is_suspended) {
      plan_.notes.push_back(model::info("it is suspended, so no pod is replaced"));
    } else if (options_.restart) {
      plan_.refusals.push_back(
          {"it runs once, and is never restarted", "To run it again, delete it and create it anew."});
    } else if (has_stale(reconciliation_.servers()) ||
               (!reconciliation_.snapshot().pending_spec.is_null() && reconciliation_.snapshot().stored)) {
      plan_.notes.push_back(
          model::info("the spec was edited after it started. It runs once, so the edit is not drift, and only a "
                      "restart by its own policy would use it"));
    }
  }

  /// A stand-in shows as a difference, and only a rollout removes it.
  void add_stand_in() {
    if (const api::Pod* stand_in = reconciliation_.snapshot().stand_in.server()) {
      plan_.steps.push_back({.target = stand_in->ref(),
                             .operation = model::Deletion{stand_in->meta.uid},
                             .reasons = {"a handover is not finished"},
                             .held_back = "until a rollout has moved the clients back to the server"});
    }
  }

  /// A step for each missing pod. Past a limit there is one for each set, so that memory follows the pods that exist.
  void add_creations() {
    constexpr std::int64_t most_listed = 1000;
    std::int64_t missing = 0;
    for (const JudgedSet& set : reconciliation_.sets) missing += std::min(set.live->missing.count, most_listed + 1);
    for (const JudgedSet& set : reconciliation_.sets) {
      if (reconciliation_.snapshot().mode == model::OperatorMode::Present && set.role != Role::Server) continue;
      for (Json& pod : set.live->missing.build(missing > most_listed ? 1 : most_listed)) {
        const std::string prefix = json::text(pod, "metadata.generateName");
        model::Step& step = plan_.steps.emplace_back(
            model::create_step(api::types::pod, std::move(pod), model::Part::Pods, "it does not exist"));
        if (step.target.name.empty()) step.target.name = prefix + "*";
        if (missing > most_listed) std::get<model::Creation>(step.operation).count = set.live->missing.count;
        step.set = set.name;
        step.changes = {model::change("containers[" + set.wanted->container + "].image", nullptr, set.wanted->image())};
      }
    }
  }

  void add_refusals() {
    const model::Assessment& assessment = reconciliation_.assessment;
    const auto any_step = [&](auto predicate) {
      return std::ranges::any_of(
          plan_.steps, [&](const model::Step& step) { return step.part == model::Part::Pods && predicate(step); });
    };
    const bool replaces = any_step([](const model::Step& step) { return step.replaces(); });
    const bool replaces_server = any_step(
        [&](const model::Step& step) { return step.replaces() && step.set == reconciliation_.servers().name; });
    const bool absent = reconciliation_.snapshot().mode == model::OperatorMode::Absent;
    const bool builds =
        absent && (replaces || any_step([](const model::Step& step) { return step.action() == Action::Create; }));
    const bool stores = !reconciliation_.snapshot().pending_spec.is_null();
    const auto refuse_if = [&](bool applies, const std::optional<model::Refusal>& refusal) {
      if (applies && refusal) plan_.refusals.push_back(*refusal);
    };
    refuse_if(replaces || builds || stores, assessment.cannot_replace_any);
    refuse_if(replaces_server, assessment.cannot_replace_server);
    for (const model::Refusal& edit : assessment.unfollowed_edits) refuse_if(replaces, edit);
    refuse_if(builds, reconciliation_.desired.cannot_build);
    refuse_if(true, assessment.clash);
    for (const model::Refusal& lapse : reconciliation_.routes.login_lapses)
      refuse_if(replaces_server || builds || stores, lapse);
  }

  Reconciliation& reconciliation_;
  const PlanOptions& options_;
  model::Plan& plan_;
  int wave_ = 0;
};

}  // namespace

Allowance Allowance::parse(std::string_view flag, std::string_view text) {
  const bool percent = text.ends_with('%');
  const auto value = text::to_integer(text.substr(0, text.size() - (percent ? 1 : 0)));
  if (!value || *value < 0 || *value > (percent ? 100 : 1'000'000)) {
    throw Error(Fault::Usage, "",
                fmt::format("{} must be a number from 0, or a percentage up to 100%, and is \"{}\"", flag, text));
  }
  return {static_cast<int>(*value), percent};
}

int Allowance::of(int replicas) const {
  return std::max(std::min(value, 1), percent ? static_cast<int>(std::int64_t{replicas} * value / 100) : value);
}

void plan_pods(Reconciliation& reconciliation, const PlanOptions& options) {
  if (const JudgedSet* set = reconciliation.set_named(options.group);
      !options.group.empty() && (set == nullptr || set->role == Role::Executor)) {
    std::vector<std::string> names;
    for (const JudgedSet& other : reconciliation.sets) {
      if (other.role == Role::Worker) names.push_back(other.name);
    }
    throw Error(Fault::Usage, reconciliation.plan.resource.str(),
                fmt::format("has no group \"{}\"{}", options.group, text::suggestion(options.group, names)),
                names.empty() ? "It has no worker groups." : "Its groups are " + text::join(names) + ".");
  }
  if (reconciliation.controller() != nullptr) return plan_by_controller(reconciliation, options);
  PodPlanner(reconciliation, options).plan();
}

}  // namespace sparkops::judge
