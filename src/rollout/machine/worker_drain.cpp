#include "rollout/machine/worker_drain.hpp"

#include <algorithm>

#include "rollout/machine/work.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

using model::WorkerLoad;
using Intake = WorkerLoad::Intake;

std::optional<ask::WorkerLoad> question_about(Turn& turn, const Wave& wave) {
  const api::Pod* server = turn.reconciliation().server();
  if (turn.options().force || turn.journal().drains_whole ||
      turn.reconciliation().workload->worker_drain() == nullptr || server == nullptr ||
      turn.scope().leaving.contains(server->meta.uid) || server->phase != api::PodPhase::Running)
    return std::nullopt;
  ask::WorkerLoad question{*server};
  for (const Leaver& leaver : wave) {
    const api::Pod* pod = turn.reconciliation().snapshot().find_pod(leaver.uid);
    if (leaver.role != model::Role::Worker || pod == nullptr) return std::nullopt;
    question.workers.push_back(*pod);
  }
  return question;
}

/// One turn at one wave.
class Emptier {
 public:
  Emptier(Turn& turn, ask::WorkerLoad question) : turn_(turn), question_(std::move(question)) {}

  Clearance look(bool is_room_coming) {
    const Answer* answer = turn_.answer_to(question_.key(), last_closing());
    if (answer == nullptr) return ask_again();
    const auto& [load, unread] = std::get<ask::WorkerLoad::Reply>(answer->reply);
    if (unread) return do_without(*unread);
    load_ = &load;
    asked_ = answer->asked;
    if (!load.lost.empty()) return wait_for(load.lost);
    if (!load.crowded.empty() && !is_room_coming) return wait_for(load.crowded);
    // With no time to wait, a closed intake would only be left behind.
    if (turn_.state.settings.drain_timeout == Duration::zero() && !yet_to_end().empty()) return wait_for(yet_to_end());
    return is_fresh(turn_, question_) ? Clearance::Given : Clearance::Awaited;
  }

  /// After a look that was Given.
  Clearance empty() {
    constexpr std::chrono::seconds time_to_report(2);  // A task that has just begun is not listed yet.
    if (close_intakes()) return Clearance::Awaited;
    if (std::ranges::all_of(load_->nodes, [](const auto& node) { return node.intake == Intake::Gone; }))
      return Clearance::Given;
    for (const WorkerLoad::Move& move : load_->moves) {
      if (turn_.ledger().moved.contains(move.id)) continue;
      turn_.act(act::Move{question_.server, move});
      turn_.report("Moved", "stopped " + move.name + ", so that it starts elsewhere while its sibling serves");
    }
    if (!yet_to_end().empty()) return wait_for(yet_to_end());
    return asked_ >= last_closing() + time_to_report ? Clearance::Given : ask_again();
  }

 private:
  [[nodiscard]] std::vector<std::string> yet_to_end() const {
    std::vector<std::string> names = load_->ending;
    for (const WorkerLoad::Move& move : load_->moves) names.push_back(move.name);
    return names;
  }

  [[nodiscard]] std::vector<std::string> closed_pods() const {
    std::vector<std::string> names;
    for (const api::Pod& pod : question_.workers) {
      if (turn_.ledger().closed_intakes.contains(pod.meta.name)) names.push_back(pod.meta.name);
    }
    return names;
  }

  [[nodiscard]] Time last_closing() const {
    Time last;
    for (const std::string& name : closed_pods()) last = std::max(last, turn_.ledger().closed_intakes.at(name));
    return last;
  }

  Clearance ask_again() {
    poll(turn_, question_, last_closing());
    return Clearance::Awaited;
  }

  Clearance do_without(const Error& why) {
    constexpr std::chrono::seconds between_attempts(3);
    turn_.say_once(Tone::Note, "Ray cannot drain a single worker, so all of its work is waited for: " + why.cause());
    turn_.journal().drains_whole = why.fault() == Fault::Forbidden || why.fault() == Fault::Refused;
    if (!turn_.journal().drains_whole) turn_.learn(question_, between_attempts);
    return turn_.is_busy() ? Clearance::Awaited : Clearance::Unknown;
  }

  Clearance wait_for(std::vector<std::string> items) {
    const std::vector<api::Pod>& workers = question_.workers;
    items.back() +=
        ", on " + (workers.size() == 1 ? workers.front().ref().brief() : text::count(workers.size(), "pod"));
    const std::vector<std::string> closed = closed_pods();
    wait_for_work(turn_, {model::Work::State::Running, std::move(items)},
                  closed.empty() ? "" : "Ray gives no more work to " + text::join(closed) + ". ");
    return ask_again();
  }

  /// True while any is open. Ray accepts a drain that does nothing, so only its listing is believed.
  bool close_intakes() {
    constexpr std::chrono::seconds time_to_show(3);
    std::map<std::string, Time>& closed = turn_.ledger().closed_intakes;
    std::vector<const WorkerLoad::Node*> open;
    for (const WorkerLoad::Node& node : load_->nodes) {
      if (node.intake == Intake::Closed) closed.try_emplace(node.pod, turn_.now);  // By an earlier run.
      if (node.intake == Intake::Open) open.push_back(&node);
    }
    if (open.empty()) return false;
    std::erase_if(open, [&](const auto* node) {
      return closed.contains(node->pod) && asked_ < closed.at(node->pod) + time_to_show;
    });
    if (open.empty()) ask_again();
    // A worker that a budget then holds would idle for good.
    for (const api::Pod& pod : question_.workers) {
      if (!open.empty() && !turn_.options().disable_eviction)
        turn_.act(act::Evict{pod.ref(), pod.meta.uid, {}, act::Evict::Way::DryRun});
    }
    for (const WorkerLoad::Node* node : open) {
      turn_.act(act::CloseIntake{question_.server, *node});
      if (!closed.contains(node->pod)) turn_.report("Drained", "told Ray to give pod/" + node->pod + " no more work");
    }
    return true;
  }

  Turn& turn_;
  ask::WorkerLoad question_;
  const WorkerLoad* load_ = nullptr;
  Time asked_;
};

}  // namespace

Clearance may_empty(Turn& turn, const Wave& wave) {
  std::optional<ask::WorkerLoad> question = question_about(turn, wave);
  const bool surges = std::ranges::any_of(wave, &Leaver::surges);
  const Clearance clearance = question ? Emptier(turn, std::move(*question)).look(surges) : Clearance::Unknown;
  if (clearance == Clearance::Given) turn.vigil().draining.reset();
  return clearance;
}

Clearance empty(Turn& turn, const Wave& wave) {
  std::optional<ask::WorkerLoad> question = question_about(turn, wave);
  if (!question) return Clearance::Unknown;
  Emptier emptier(turn, std::move(*question));
  Clearance clearance = emptier.look(false);
  if (clearance == Clearance::Given) clearance = emptier.empty();
  if (clearance == Clearance::Given) turn.vigil().draining.reset();
  return clearance;
}

}  // namespace sparkops::rollout
