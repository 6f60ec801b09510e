#include <algorithm>

#include "rollout/machine/upkeep.hpp"

namespace sparkops::rollout {
namespace {

void open_shortcuts(Turn& turn) {
  if (std::exchange(turn.ledger().tried_shortcuts, true)) return;
  for (route::Shortcut shortcut : turn.reconciliation().routes.shortcuts) {
    shortcut.is_open = true;
    // Before it is known to have worked: an answer may be lost.
    turn.ledger().open_shortcuts.push_back(shortcut);
    turn.act(act::SetShortcut{shortcut});
    turn.report("RoutedEarly",
                "opened " + api::ref_of(api::types::service, shortcut.service).brief() + " ahead of the pod's probe");
  }
}

}  // namespace

void close_shortcuts(Turn& turn) {
  for (route::Shortcut shortcut : turn.ledger().open_shortcuts) {
    shortcut.is_open = false;
    turn.act(act::SetShortcut{std::move(shortcut)});
  }
}

bool steer_traffic(Turn& turn) {
  const api::Pod* server = turn.reconciliation().server();
  const bool is_new = server != nullptr && !turn.journal().approval.old_pods.contains(server->meta.uid);
  std::optional<Time>& ready = turn.vigil().server_ready;
  if (is_new && !server->ready) {
    ready.reset();
    if (turn.holds_lease() && turn.vigil().answered.contains(server->meta.uid)) open_shortcuts(turn);
    return false;
  }
  if (is_new && std::ranges::any_of(turn.reconciliation().routes.addresses, &route::Address::routed)) {
    if (!ready) ready = turn.now;
    // A shortcut that is closed before the controller has learnt of Ready leaves it with no backend.
    if (turn.since(*ready) < route::controller_lag) return true;
  }
  if (turn.holds_lease()) close_shortcuts(turn);
  return false;
}

}  // namespace sparkops::rollout
