#include "rollout/machine/turn.hpp"

#include <algorithm>

#include "rollout/machine/transitions.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {

void Turn::act(Action action) {
  is_busy_ = is_busy_ || !(std::holds_alternative<act::Say>(action) || std::holds_alternative<act::Record>(action));
  actions_.push_back(std::move(action));
}

void Turn::say_once(Tone tone, const std::string& text) {
  if (journal().said.insert(text).second) say(tone, text);
}

void Turn::say_notes(const std::vector<model::Note>& notes) {
  for (const model::Note& note : notes)
    say_once(note.severity == model::Severity::Warning ? Tone::Warning : Tone::Note, note.text);
}

void Turn::report(std::string reason, const std::string& message) {
  say(Tone::Action, message);
  act(act::Record{std::move(reason), message});
}

const Answer* Turn::answer_to(const std::string& key, Time not_before) const {
  const auto found = seen.answers.find(key);
  return found == seen.answers.end() || found->second.asked < not_before ? nullptr : &found->second;
}

void Turn::look_again(Lens::Sight sight) {
  state.lens.sight = sight;
  ++state.lens.looks;
  go_on();
}

void Turn::look_at_related_objects() {
  ++state.lens.related_objects;
  go_on();
}

void Turn::go(Phase next) {
  next_ = std::move(next);
  go_on();
}

void Turn::wait_for(std::string awaited) {
  constexpr std::chrono::seconds between_reminders(20);
  Wait& wait = state.wait;
  waits_ = true;
  const bool is_news = wait.awaited != awaited;
  wait.awaited = std::move(awaited);
  if (!is_news && since(wait.said) < between_reminders) return;
  wait.said = now;
  // Ahead of any question, which may fail or be slow.
  const auto first_question =
      std::ranges::find_if(actions_, [](const Action& action) { return std::holds_alternative<act::Ask>(action); });
  actions_.insert(first_question,
                  act::Say{Tone::Waiting, (is_news ? "waiting for " : "still waiting for ") + wait.awaited});
}

bool Turn::is_overdue() const {
  // Writes that keep working are no wait, and must end too.
  const Duration allowance = waits_ ? Duration() : std::chrono::minutes(1);
  return !next_ && state.settings.timeout > Duration::zero() &&
         since(state.wait.since) >= state.settings.timeout + allowance;
}

Error Turn::timeout(std::string hint) const {
  return {Fault::Timeout, seen.view != nullptr ? reconciliation().plan.resource.str() : "",
          fmt::format("still waiting for {} after {}", waits_ ? state.wait.awaited : "the cluster to settle",
                      format_duration(state.settings.timeout)),
          std::move(hint)};
}

void Turn::change_phase() {
  if (!next_) return;
  if (!is_transition(name_of(state.phase), name_of(*next_)))
    throw std::logic_error(fmt::format("no rollout goes from {} to {}", name_of(state.phase), name_of(*next_)));
  state.phase = *std::exchange(next_, std::nullopt);
  state.entered = state.wait.since = now;
  state.wait.retry = {};
}

Decision Turn::decision() && {
  change_phase();
  const Duration pause = is_busy_ || state.is_over ? Duration() : tick_;
  return {std::move(state), std::move(actions_), pause};
}

}  // namespace sparkops::rollout
