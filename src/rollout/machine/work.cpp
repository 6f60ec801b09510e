#include "rollout/machine/work.hpp"

#include <algorithm>

#include "rollout/machine/losses.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::rollout {
namespace {

using model::Work;

constexpr std::chrono::seconds longest_look(20);

std::string listed(std::vector<std::string> work) {
  constexpr std::size_t most_listed = 10;
  if (work.size() > most_listed) {
    const std::size_t more = work.size() - most_listed;
    work.resize(most_listed);
    work.push_back(fmt::format("and {} more", more));
  }
  return text::join(work);
}

/// What a statement or a job says is for the terminal alone: more people may read an Event, or the history.
std::string whose(const Work& work, bool with_details) {
  constexpr std::size_t longest_detail = 60;
  StringMap detail_by_user;
  for (const model::Use& use : work.uses) {
    const bool tells =
        use.type == model::UseType::Statement || (use.type == model::UseType::Job && use.session.empty());
    if (use.awaited && (!use.user.empty() || (tells && with_details)))
      detail_by_user.try_emplace(use.user, tells && with_details ? text::cut(use.detail, '\n').first : "");
  }
  std::vector<std::string> owners;
  for (const auto& [user, detail] : detail_by_user) {
    const std::string what = text::shortened(redact::text(detail), longest_detail);
    if (!user.empty()) owners.push_back("by " + user + (what.empty() ? "" : ": " + what));
    if (user.empty() && !what.empty()) owners.push_back(what);
  }
  return owners.empty() ? "" : " (" + listed(std::move(owners)) + ")";
}

}  // namespace

bool is_fresh(Turn& turn, const Question& question) {
  const Answer& answer = *turn.answer_to(std::visit([](const auto& asked) { return asked.key(); }, question));
  if (turn.since(answer.given) < shelf_life && turn.since(answer.asked) < longest_look) return true;
  if (answer.given - answer.asked >= longest_look)
    turn.wait_for(fmt::format("the server to list its work within {}, or for --force", format_duration(longest_look)));
  turn.act(act::Ask{question});
  return false;
}

void wait_for_work(Turn& turn, const Work& work, const std::string& aftermath) {
  constexpr std::string_view running = "running work: ";
  constexpr std::chrono::seconds between_lines(5);
  const bool runs = work.state == Work::State::Running;
  const Duration limit = turn.state.settings.drain_timeout;
  std::optional<Time>& draining = turn.vigil().draining;
  if (!draining) draining = turn.now;
  if (turn.since(*draining) >= limit) {
    throw Error(Fault::Refused, turn.resource().ref().str(),
                runs ? fmt::format("work is still running after {}: {}{}", format_duration(limit), listed(work.items),
                                   whose(work, false))
                     : fmt::format("it cannot be asked for its running work, after {} of trying: {}",
                                   format_duration(limit), work.why),
                aftermath + "Wait, or raise --drain-timeout. " +
                    (text::contains_any(listed(work.items), {"actor ", "deployment "})
                         ? "--end-actors NAME lets one actor or deployment end. "
                         : "") +
                    "--force restarts it anyway.");
  }
  turn.restart_clock();
  if (!runs) return turn.wait_for("word on whether there is work, from " + work.why);
  // On a busy server it changes with every look.
  const Wait& wait = turn.state.wait;
  const bool has_just_spoken = wait.awaited.starts_with(running) && turn.since(wait.said) < between_lines;
  turn.wait_for(has_just_spoken ? wait.awaited : std::string(running) + listed(work.items) + whose(work, true));
}

bool is_drained(Turn& turn, ask::RunningWork question) {
  if (turn.options().force) return true;
  question.waiver.actors = turn.options().end_actors;
  if (restores(turn)) question.waiver.applications = turn.journal().restorable;
  std::optional<Time>& draining = turn.vigil().draining;
  if (!draining) draining = turn.now;
  // A server that hangs must not stretch --drain-timeout by much.
  if (const Duration left = turn.state.settings.drain_timeout - turn.since(*draining); left < longest_look)
    question.patience = std::max<Duration>(left, longest_look / 2);
  // Whatever an earlier phase saw, work may have begun since.
  const Answer* answer = turn.answer_to(question.key(), turn.state.entered);
  if (answer == nullptr || std::get<Work>(answer->reply).state != Work::State::None) {
    if (const Work* work = poll(turn, std::move(question), turn.state.entered)) wait_for_work(turn, *work);
    return false;
  }
  if (!is_fresh(turn, question)) return false;
  const std::string& evidence = std::get<Work>(answer->reply).why;
  turn.say_once(evidence.empty() ? Tone::Success : Tone::Note, evidence.empty() ? "no work is running" : evidence);
  turn.vigil().draining.reset();
  return true;
}

}  // namespace sparkops::rollout
