#include "rollout/machine/eviction.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

using model::Role;
using model::Work;

constexpr std::chrono::seconds shelf_life(2);  // Of a look that showed no work.

std::string listed(std::vector<std::string> work) {
  constexpr std::size_t most_listed = 10;
  if (work.size() > most_listed) {
    const std::size_t more = work.size() - most_listed;
    work.resize(most_listed);
    work.push_back(fmt::format("and {} more", more));
  }
  return text::join(work);
}

/// Null while it is being asked. That it has none is believed only for a moment.
const Work* fresh_work(Turn& turn, const ask::RunningWork& question) {
  constexpr std::chrono::seconds longest_look(20);
  const Answer* answer = turn.answer_to(question.key());
  const bool says_idle = answer != nullptr && std::get<Work>(answer->reply).state == Work::State::None;
  if (!says_idle) return turn.learn(question, std::chrono::seconds(1));
  if (turn.since(answer->given) < shelf_life && turn.since(answer->asked) < longest_look)
    return &std::get<Work>(answer->reply);
  if (answer->given - answer->asked >= longest_look)
    turn.wait_for(fmt::format("the server to list its work within {}, or for --force", format_duration(longest_look)));
  turn.act(act::Ask{question});
  return nullptr;
}

void wait_for_work(Turn& turn, const Work& work) {
  const bool runs = work.state == Work::State::Running;
  const Duration limit = turn.state.settings.drain_timeout;
  std::optional<Time>& draining = turn.vigil().draining;
  if (!draining) draining = turn.now;
  if (turn.since(*draining) >= limit) {
    throw Error(Fault::Refused, turn.resource().ref().str(),
                runs ? fmt::format("work is still running after {}: {}", format_duration(limit), listed(work.items))
                     : fmt::format("it cannot be asked for its running work, after {} of trying: {}",
                                   format_duration(limit), work.why),
                "Wait, or raise --drain-timeout. --force restarts it anyway.");
  }
  turn.restart_clock();
  turn.wait_for(runs ? "running work: " + listed(work.items) : "word on whether there is work, from " + work.why);
}

bool shows_no_work(Turn& turn, const ask::RunningWork& question) {
  const Work* work = fresh_work(turn, question);
  if (work == nullptr) return false;
  if (work->state != Work::State::None) {
    wait_for_work(turn, *work);
    return false;
  }
  turn.say_once(work->why.empty() ? Tone::Success : Tone::Note, work->why.empty() ? "no work is running" : work->why);
  turn.vigil().draining.reset();
  return true;
}

/// Whether the wave may have the short grace period. Nothing while it must wait.
std::optional<bool> is_idle(Turn& turn, const Wave& wave) {
  // A worker's work is known only to the server, whichever that is by now.
  const bool is_lone_server = wave.size() == 1 && wave.front().role == Role::Server && !wave.front().has_successor;
  const ask::RunningWork question{is_lone_server ? wave.front().uid : ""};
  if (!turn.options().force) return shows_no_work(turn, question) ? std::optional(true) : std::nullopt;
  if (std::ranges::none_of(wave, [](const Leaver& leaver) { return leaver.idle_grace.has_value(); })) return false;
  const Work* work = turn.learn(question, Turn::once, turn.state.wait.since);
  return work != nullptr ? std::optional(work->state == Work::State::None) : std::nullopt;
}

void evict_one(Turn& turn, const Leaver& leaver, bool has_no_work) {
  using Way = act::Evict::Way;
  const bool is_ours_to_restart =
      leaver.is_replaced_server() && turn.pass().snapshot().mode == model::OperatorMode::Absent;
  const Json status = is_ours_to_restart ? turn.pass().workload->status_for_restart() : Json();
  // A status that announces a restart is not written for one that a budget then holds up.
  if (!status.is_null() && turn.pass().server() != nullptr) {
    if (!turn.options().disable_eviction) turn.act(act::Evict{leaver.pod, leaver.uid, {}, Way::DryRun});
    turn.act(act::WriteStatus{status, turn.resource().meta.resource_version});
  }
  turn.act(act::Evict{leaver.pod, leaver.uid, has_no_work ? leaver.idle_grace : std::nullopt,
                      turn.options().disable_eviction ? Way::Deletion : Way::Eviction, leaver.is_replaced_server(),
                      turn.options().force ? std::nullopt : std::optional(turn.now + shelf_life)});
  const bool is_deleted = turn.options().disable_eviction || !leaver.has_successor;
  turn.report(is_deleted ? "Deleted" : "Evicted",
              (is_deleted ? "deleted " : "evicted ") + leaver.pod.brief() + leaver.why);
}

}  // namespace

bool is_drained(Turn& turn) {
  return turn.options().force || shows_no_work(turn, {});
}

Leaver leaver_of(const Departure& departure, const model::Plan& approved) {
  const auto step = std::ranges::find(approved.steps, departure.step->uid(), &model::Step::uid);
  const model::PodTemplate* wanted = departure.set->wanted;
  return {.pod = departure.pod->ref(),
          .uid = departure.pod->meta.uid,
          .set = departure.set->name,
          .role = departure.set->role,
          .has_successor = departure.step->replaces(),
          .idle_grace = wanted != nullptr ? wanted->short_grace : std::nullopt,
          .why = ": " + (step != approved.steps.end() ? *step : *departure.step).reasons.front()};
}

void note_eviction(Turn& turn, const std::string& uid, bool is_replaced_server) {
  turn.ledger().changed_something = true;
  ++turn.ledger().evictions;
  turn.scope().spared.erase(uid);
  turn.scope().leaving.insert(uid);
  turn.journal().owes_server = turn.journal().owes_server || is_replaced_server;
}

void note_departed(Turn& turn, const Wave& wave) {
  std::set<std::string_view> staying;
  for (const api::Pod& pod : turn.pass().snapshot().pods) {
    if (!pod.meta.deleting) staying.insert(pod.meta.uid);
  }
  for (const Leaver& leaver : wave) {
    if (leaver.role != Role::Executor && !staying.contains(leaver.uid) && !turn.scope().leaving.contains(leaver.uid))
      note_eviction(turn, leaver.uid, leaver.is_replaced_server());
  }
}

bool evict(Turn& turn, const Wave& wave) {
  Wave rest = wave;
  // Executors go with the server that owns them.
  std::erase_if(rest, [&](const Leaver& leaver) {
    return leaver.role == Role::Executor || turn.scope().leaving.contains(leaver.uid);
  });
  if (rest.empty()) {
    for (const Leaver& leaver : wave) {
      turn.scope().spared.erase(leaver.uid);
      turn.scope().leaving.insert(leaver.uid);
    }
    return true;
  }
  if (const std::optional<bool> idle = is_idle(turn, rest)) {
    for (const Leaver& leaver : rest) evict_one(turn, leaver, *idle);
  }
  return false;
}

}  // namespace sparkops::rollout
