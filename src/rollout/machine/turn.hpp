#pragma once

#include "rollout/machine/decide.hpp"

namespace sparkops::rollout {

using Tone = act::Say::Tone;

/// One call of `decide`: what it was given, and the decision as it is built. A phase that throws an Error ends the run
/// with it.
class Turn {
 public:
  static constexpr Duration once = Duration::max();

  Turn(State present, const Observation& observation, Time time)
      : state(std::move(present)), seen(observation), now(time) {}

  State state;
  const Observation& seen;
  const Time now;

  [[nodiscard]] const judge::Reconciliation& reconciliation() const { return seen.view->reconciliation; }
  [[nodiscard]] const api::Object& resource() const { return reconciliation().snapshot().wanted; }
  [[nodiscard]] const Options& options() const { return state.options; }
  [[nodiscard]] Journal& journal() { return state.journal; }
  [[nodiscard]] Ledger& ledger() { return state.journal.ledger; }
  [[nodiscard]] Scope& scope() { return state.journal.scope; }
  [[nodiscard]] Vigil& vigil() { return state.journal.vigil; }
  [[nodiscard]] bool holds_lease() const { return seen.lease == bookkeeping::Tenure::Held; }
  [[nodiscard]] Duration since(Time start) const { return std::chrono::duration_cast<Duration>(now - start); }

  void act(Action action);
  /// Whether a question or a write is on its way, so that the next turn knows more.
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  void say(Tone tone, std::string text) { act(act::Say{tone, std::move(text)}); }
  void say_once(Tone tone, const std::string& text);
  void say_notes(const std::vector<model::Note>& notes);
  /// On the terminal and in an Event.
  void report(std::string reason, const std::string& message);

  /// The latest answer, or null while there is none that was asked for since `not_before`. The question is put again
  /// when the answer is as old as `every`.
  template <typename Asked>
  const typename Asked::Reply* learn(Asked question, Duration every = once, Time not_before = {}) {
    const Answer* answer = answer_to(question.key(), not_before);
    if (answer == nullptr || since(answer->given) >= every) act(act::Ask{std::move(question)});
    return answer == nullptr ? nullptr : &std::get<typename Asked::Reply>(answer->reply);
  }
  [[nodiscard]] const Answer* answer_to(const std::string& key, Time not_before = {}) const;

  /// The next turn has a fresh view.
  void look_again(Lens::Sight sight);
  void look_at_related_objects();
  void go(Phase next);
  /// The next turn comes at once.
  void go_on() { is_busy_ = true; }

  /// The next turn comes no later than that.
  void wake_within(Duration limit) { tick_ = std::min(tick_, limit); }

  /// Says so when it changes, and every 20 s.
  void wait_for(std::string awaited);
  /// Something was achieved, so --timeout counts afresh.
  void restart_clock() { state.wait.since = now; }
  [[nodiscard]] bool is_overdue() const;
  /// "still waiting for ...", with that hint.
  [[nodiscard]] Error timeout(std::string hint) const;

  /// Throws std::logic_error for a transition that is not in the table.
  Decision decision() &&;

 private:
  void change_phase();

  std::vector<Action> actions_;
  std::optional<Phase> next_;
  bool is_busy_ = false;
  bool waits_ = false;
  Duration tick_{250};
};

}  // namespace sparkops::rollout
