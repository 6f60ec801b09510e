#include "rollout/retire/retirement.hpp"

#include <algorithm>

#include "rollout/follow/follow.hpp"
#include "rollout/handover/services.hpp"
#include "rollout/retire/hold.hpp"
#include "rollout/retire/pins.hpp"
#include "rollout/retire/successor_proof.hpp"

namespace sparkops::rollout {
namespace {

class Retirement : public Feature {
 public:
  explicit Retirement(Rollout& rollout)
      : run_(rollout.run), rollout_(rollout), owner_(rollout.run), proof_(rollout.run, rollout.monitor) {
    if (run_.current().workload->holding() == nullptr) return;
    rollout.stages[Phase::Drain].emplace_front([this] { finish_last_hold(); });
    rollout.stages[Phase::Store].emplace_front([this] { choose_server(); });
    rollout.stages[Phase::Store].emplace_back([this] { hold(); });
    rollout.stages[Phase::Verify].emplace_back([this] { finish(); });
  }

  [[nodiscard]] bool is_unfinished() const override { return run_.current().hold().has_value(); }

  [[nodiscard]] std::vector<kube::Access> rights() const override {
    const api::Pod* server = server_to_hold();
    if (server == nullptr && !is_unfinished()) return {};
    const api::Type& type = run_.cache.resource().kind->info().held.front();
    std::vector<kube::Access> rights{{"get", type, run_.ref().ns}, {"patch", type, run_.ref().ns}};
    if (server != nullptr && is_pinned(*server)) rights.push_back({"patch", api::types::service, run_.ref().ns});
    return rights;
  }

  [[nodiscard]] std::string aftermath() const override {
    return is_unfinished() ? "The old server is kept until a rollout lets it go." : "";
  }

 private:
  [[nodiscard]] const model::Holding& holding() const { return *run_.current().workload->holding(); }

  [[nodiscard]] bool is_pinned(const api::Pod& server) const {
    return !holding().pin_to(holding().owner_of(server)).empty() && !routed_services(run_.current(), server).empty();
  }

  /// The server that has the clients, if its controller is to replace it.
  [[nodiscard]] const api::Pod* outgoing_server() const {
    const std::vector<judge::JudgedPod>& servers = run_.current().servers().pods;
    const auto first = std::ranges::find_if(servers, &judge::JudgedPod::counts);
    return first != servers.end() && first->stale() ? first->pod : nullptr;
  }

  /// That server, if its successor runs beside it.
  [[nodiscard]] const api::Pod* server_to_hold() const {
    const judge::Reconciliation& current = run_.current();
    const api::Pod* server = outgoing_server();
    const bool is_possible = current.workload->holding() != nullptr && current.controller()->overlaps;
    return server != nullptr && server->ready && is_possible && !run_.options.force ? server : nullptr;
  }

  /// An active server of another owner than the held one.
  [[nodiscard]] const api::Pod* successor(const model::Hold& hold) const {
    for (const judge::JudgedPod& judged : run_.current().servers().pods) {
      if (judged.counts() && holding().owner_of(*judged.pod) != hold.owner) return judged.pod;
    }
    return nullptr;
  }

  /// The held server, for as long as it is the one that new clients reach.
  [[nodiscard]] const api::Pod* serving_held_server() const {
    const api::Pod* server = run_.current().server();
    return std::ranges::count(run_.current().held_servers(), server) > 0 ? server : nullptr;
  }

  /// One server is held at a time, so a run with another spec first deals with the last one.
  void finish_last_hold() {
    const std::optional<model::Hold> hold = run_.current().hold();
    if (!hold) return;
    run_.waits_for_pods = true;
    if (!run_.current().controller()->renews) return;
    const api::Pod* next = successor(*hold);
    const bool is_serving = serving_held_server() != nullptr;
    if (is_serving && next != nullptr && next->ready) return;  // It is held on, through this rollout too.
    rollout_.watch();
    // With no Ready successor its controller keeps it, and after a rollback simply goes on with it.
    is_serving ? run_.wait_until([&] { return give_back(*hold); }) : retire();
    run_.reread();
  }

  void choose_server() {
    const api::Pod* server = server_to_hold();
    if (server == nullptr) return;
    run_.held_server = server->meta.uid;
    run_.waits_for_pods = true;
    // Such a kind has no brake, so a run that is killed just after the store must have held the server by then.
    if (holding().is_used_while_held()) hold();
  }

  void hold() {
    run_.wait_until([&]() -> Pending {
      const api::Pod* server = run_.snapshot().find_pod(run_.held_server);
      if (server == nullptr || !server->active()) return done;
      const model::Hold hold{holding().owner_of(*server)};
      if (!run_.current().hold()) {
        if (run_.snapshot().pending_spec.is_null() && !run_.current().controller()->has_seen_spec)
          return rollout_.monitor.diagnose(run_.operator_name() + " to take up the spec");
        return outgoing_server() == server ? owner_.record(hold) : done;
      }
      if (run_.current().hold() != hold) return done;
      owner_.set_held(hold.owner, true);
      unpinned_.clear();
      pin_services(run_, *server, holding().pin_to(hold.owner));
      return done;
    });
  }

  void finish() {
    if (run_.current().hold()) {
      retire();
      follow_controller(rollout_);
    }
    rollout_.farewell.note_gone(run_.held_server);
  }

  void retire() {
    rollout_.farewell.forget_logs();
    has_released_ = false;
    try {
      run_.wait_until([&] { return poll_retire(); });
    } catch (const Error& error) {
      // The old server still has work, or its controller is slow to delete it.
      if (error.fault() == Fault::Refused || (error.fault() == Fault::Timeout && has_released_)) throw Postponed(error);
      throw;
    }
  }

  Pending poll_retire() {
    const std::optional<model::Hold> hold = run_.current().hold();
    if (!hold) return done;
    const api::Pod* serving = serving_held_server();
    const bool is_replaced = serving == nullptr || outgoing_server() == serving;
    if (serving != nullptr && is_replaced && run_.current().assessment.should_serve())
      return send_clients_on(*hold, *serving);
    send_routes_on(hold->owner, hold->gets_new_clients ? nullptr : successor(*hold));
    if (std::ranges::none_of(run_.current().held_servers(), &api::Pod::active)) unpin_all(*hold);
    if (Pending wait = is_replaced ? drain(*hold) : done) return wait;
    return give_back(*hold);
  }

  Pending give_back(const model::Hold& hold) {
    unpin_all(hold);
    owner_.set_held(hold.owner, false);
    return owner_.record(std::nullopt);
  }

  Pending send_clients_on(const model::Hold& hold, const api::Pod& old) {
    if (Pending wait = rollout_.reconciler.routes.take_steps()) return wait;
    const api::Pod* next = successor(hold);
    if (next == nullptr) return rollout_.monitor.diagnose("a new " + run_.current().servers().name + " pod");
    if (Pending wait = proof_.await(*next)) return wait;
    if (holding().pin_to(hold.owner).empty()) return Wait{run_.operator_name() + " to switch"};
    // Behind a route, the switch cuts off the old server's sessions.
    if (is_pinned(old)) {
      const judge::Reconciliation& current = run_.current();
      if (Pending wait = rollout_.route_pause.await_quiet(current.held_servers(), routed_services(current, old)))
        return wait;
    }
    Pending wait = owner_.record(model::Hold{hold.owner, false});
    send_routes_on(hold.owner, next);
    run_.reporter.action("sending new clients to " + next->ref().brief());
    return wait;
  }

  /// Moves the Services that are pinned to that owner's pods to `next`, or unpins them if that is null.
  void send_routes_on(const std::string& owner, const api::Pod* next) {
    rollout_.route_pause.resume(next);
    if (unpinned_.contains(owner)) return;
    move_pin(run_, holding().pin_to(owner),
             next != nullptr ? holding().pin_to(holding().owner_of(*next)) : StringMap());
    unpinned_.insert(owner);
  }

  void unpin_all(const model::Hold& hold) {
    send_routes_on(hold.owner, nullptr);
    for (const judge::JudgedPod& server : run_.current().servers().pods)
      send_routes_on(holding().owner_of(*server.pod), nullptr);
  }

  Pending await_idle() {
    if (run_.options.force && has_released_) return done;  // A server that is dying would list too little of what ends.
    for (const api::Pod* server : run_.current().held_servers()) {
      if (!server->active()) continue;
      if (Pending wait = rollout_.farewell.await_leave(*server)) return wait;
      drained_.insert(server->meta.uid);
    }
    return done;
  }

  /// Work may arrive while the controller takes its time, and the server is then held again.
  Pending drain(const model::Hold& hold) {
    const std::vector<const api::Pod*> servers = run_.current().held_servers();
    if (Pending wait = await_idle()) {
      owner_.set_held(hold.owner, true);
      return wait;
    }
    owner_.set_held(hold.owner, false);
    has_released_ = true;
    rollout_.farewell.hurry_deleted_servers();
    if (!servers.empty()) return Wait{run_.operator_name() + " to delete the old server", std::chrono::seconds(1)};
    for (const std::string& uid : std::exchange(drained_, {})) rollout_.farewell.note_gone(uid);
    return done;
  }

  Run& run_;
  Rollout& rollout_;
  HeldOwner owner_;
  SuccessorProof proof_;
  std::set<std::string> drained_;   // By uid.
  std::set<std::string> unpinned_;  // The owners that no Service is pinned to any more.
  bool has_released_ = false;
};

}  // namespace

std::unique_ptr<Feature> retirement(Rollout& rollout) {
  return std::make_unique<Retirement>(rollout);
}

}  // namespace sparkops::rollout
