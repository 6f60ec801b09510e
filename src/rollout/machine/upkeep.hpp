#pragma once

#include "rollout/machine/turn.hpp"

/// The writes of a rollout that is under way, other than evictions. Each turn plans afresh from the watches and makes
/// the next that is due, so it does not matter where an earlier run was killed.
namespace sparkops::rollout {

/// True if the turn is spent: on a write, or on waiting for the watches to show one.
bool keep_up(Turn& turn, bool server_is_next);
/// The same where a controller has the pods, and only the routes are ours.
bool keep_up_routes(Turn& turn);
/// A new server comes with objects of its own, and may be what a route was waiting for. True if this turn looks.
bool looks_around_new_server(Turn& turn);

/// Whether a step that is due waits for the ingress controller.
bool awaits_controller(Turn& turn);

/// Checks that each new pod was made from the new spec, and stamps it.
void verify_successors(Turn& turn);
/// False if it has been done.
bool stamp(Turn& turn, const judge::JudgedSet& set, const judge::JudgedPod& judged);

/// Opens the routes' shortcuts while a new server answers and its probe has yet to notice. True while the routes may
/// not have caught up with one that is Ready.
bool steer_traffic(Turn& turn);
void close_shortcuts(Turn& turn);

/// Equal for two steps that would write the same.
Json essence_of(const model::Step& step);
Json without_update_time(Json status);

}  // namespace sparkops::rollout
