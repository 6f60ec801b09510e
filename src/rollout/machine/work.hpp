#pragma once

#include "rollout/machine/turn.hpp"

/// Waiting for a server to have no work.
namespace sparkops::rollout {

/// How long a look that showed no work is believed.
inline constexpr std::chrono::seconds shelf_life(2);

/// True once that has been seen just now, or --force says not to care. Throws after --drain-timeout.
bool is_drained(Turn& turn, ask::RunningWork question = {});

/// Says what is awaited. Throws after --drain-timeout, with `aftermath` at the head of the hint.
void wait_for_work(Turn& turn, const model::Work& work, const std::string& aftermath = {});

/// The last answer, or null while one is asked for. A busy server is asked as often as it can answer in half its time.
template <typename Asked>
const typename Asked::Reply* poll(Turn& turn, Asked question, Time not_before = {}) {
  constexpr Duration shortest_pause(100);
  const Answer* last = turn.answer_to(question.key());
  const Duration took = last != nullptr ? std::chrono::duration_cast<Duration>(last->given - last->asked) : Duration();
  const Duration pause = std::clamp<Duration>(took, shortest_pause, std::chrono::seconds(1));
  turn.wake_within(pause);
  return turn.learn(std::move(question), pause, not_before);
}

/// Whether the answer is new enough to destroy on. If not, it is asked for again.
bool is_fresh(Turn& turn, const Question& question);

}  // namespace sparkops::rollout
