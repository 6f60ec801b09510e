#include "rollout/machine/decide.hpp"

#include "rollout/machine/phases.hpp"

namespace sparkops::rollout {
namespace {

/// What every phase that is under way must know first. False while it cannot take its turn.
bool may_proceed(Turn& turn) {
  const Observation& seen = turn.seen;
  if (seen.lease == bookkeeping::Tenure::Lost)
    throw Error(Fault::Conflict, "", "the Lease could not be renewed, so another run may have taken over",
                "Run the command again.");
  if (seen.stop_requested && !turn.state.defers_stop()) throw Error(Fault::Interrupted, "", "interrupted");
  if (seen.blindness && seen.blindness->fault() != Fault::Interrupted) {
    if (!seen.blindness->is_transient()) throw Error(*seen.blindness);
    back_off(turn, *seen.blindness);
  }
  if (seen.lease == bookkeeping::Tenure::Doubtful)
    back_off(turn, Error(Fault::Unavailable, "", "the Lease is not renewed"));
  if (turn.now >= turn.state.wait.retry) return seen.is_current && !seen.blindness;
  turn.wait_for(turn.state.wait.awaited);
  return false;
}

void advance(Turn& turn) {
  take_effects(turn);
  // What an action did calls for another look first.
  if (turn.is_busy()) return;
  const bool proceeds = turn.state.is_closing() || may_proceed(turn);
  if (proceeds) std::visit([&](auto& phase) { take_turn(turn, phase); }, turn.state.phase);
  if (turn.state.is_closing() || !turn.is_overdue()) return;
  if (proceeds) throw turn.timeout("Look with `" + turn.resource().ref().command("status") + "`, or raise --timeout.");
  const Error overdue = turn.timeout("");
  throw Error(Fault::Unavailable, overdue.object(), overdue.cause());
}

}  // namespace

State initial_state(Options options, cluster::Settings settings, std::string run_id, Time now) {
  Lens lens{.plan = options.plan, .mode = options.mode};
  return {.options = std::move(options),
          .settings = std::move(settings),
          .run_id = std::move(run_id),
          .entered = now,
          .wait = {.since = now},
          .lens = std::move(lens)};
}

Decision decide(State state, const Observation& observation, Time now) {
  Turn turn(std::move(state), observation, now);
  try {
    advance(turn);
  } catch (const Error& error) {
    stop(turn, error);
  }
  return std::move(turn).decision();
}

}  // namespace sparkops::rollout
