#include "rollout/handover/handover.hpp"

#include <algorithm>

#include "rollout/handover/obstacles.hpp"
#include "rollout/handover/services.hpp"
#include "rollout/handover/stand_in.hpp"
#include "rollout/handover/switchover.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::rollout {
namespace {

class Handover : public Feature {
 public:
  explicit Handover(Rollout& rollout)
      : run_(rollout.run),
        rollout_(rollout),
        restart_(rollout.drainer),
        stand_in_(rollout.run, rollout.work, rollout.farewell) {
    rollout.stages[Phase::Check].emplace_back([this] { choose_strategy(); });
    rollout.stages[Phase::Try].emplace_back([this] { start_stand_in(); });
    rollout.stages[Phase::Store].emplace_back([this] { hand_over(); });
    rollout.stages[Phase::Verify].emplace_back([this] { hand_back(); });
    rollout.drainer = {.check = [this](const Wave& wave) { return check(wave); },
                       .drain = [this](const Wave& wave) { return drain(wave); }};
  }

  [[nodiscard]] bool is_unfinished() const override { return live().exists(); }

  std::optional<CleanUp> clean_up() override {
    if (!stand_in_.may_be_unused()) return std::nullopt;
    return CleanUp{[this] { return stand_in_.remove_unused(); },
                   "the stand-in may still be there; the next rollout deletes it"};
  }

  [[nodiscard]] std::string aftermath() const override {
    return serving() != nullptr ? "The stand-in " + serving()->ref().brief() + " serves." : "";
  }

 private:
  [[nodiscard]] const model::StandIn& live() const { return run_.snapshot().stand_in; }
  [[nodiscard]] const api::Pod* serving() const { return run_.snapshot().serving_stand_in(); }

  void choose_strategy() {
    const api::Pod* server = replaced_server(run_.current());
    // A stand-in is never left to serve only because of --wait=false.
    if (is_unfinished()) was_left_ = run_.waits_for_pods = true;
    if (run_.settings.strategy == config::Strategy::Restart || server == nullptr ||
        run_.current().main_endpoint().name != model::EndpointName::Connect)
      return;
    // Such a kind has a second server by its own strategy, or none.
    if (run_.settings.strategy == config::Strategy::Auto && run_.current().controller() != nullptr) return;
    if (!server->ready)
      return run_.reporter.note(server->ref().brief() + " is not Ready, so there is nothing to hand over");
    if (const std::string obstacle = obstacle_to_handover(run_); !obstacle.empty()) return give_up(obstacle);
    is_chosen_ = run_.waits_for_pods = true;
    for (const std::string& service : unswitched_services(run_.current()))
      run_.reporter.warning(service + " is not this resource's, so it is not sent to the stand-in");
  }

  void give_up(const std::string& cause) {
    // In a rollback, the lack of a stand-in is no reason to keep a server that has failed.
    if (run_.settings.strategy == config::Strategy::Handover && !run_.options.is_rollback)
      throw run_.error(Fault::Refused, "there can be no handover: " + cause,
                       "--strategy=restart or prefer-handover replaces it with an outage.");
    run_.reporter.warning("it is restarted, since there can be no handover: " + cause);
    is_chosen_ = false;
  }

  void start_stand_in() {
    if (!is_chosen_) return;
    if (const std::string obstacle = stand_in_.start(); !obstacle.empty()) give_up(obstacle);
  }

  /// Where connections stay with their pod, the old server is drained only once it gets no new ones. That is no help
  /// with work that never ends, or that cannot be seen, so nothing is stored while there is any.
  Pending check(const Wave& wave) {
    if (!is_chosen_ || run_.options.force) return restart_.check(wave);
    if (serving() != nullptr) return done;
    if (is_behind_route(run_.current())) return restart_.check(wave);
    const Time asked = run_.now();
    const model::Work work = rollout_.work.look({});
    const bool may_never_end = work.state == model::Work::State::Unknown ||
                               std::ranges::count(work.unlisted, model::UseType::Stream, &model::Unlisted::type) > 0 ||
                               std::ranges::count(work.uses, model::UseType::Stream, &model::Use::type) > 0;
    return may_never_end ? rollout_.work.wait_for(work, asked) : rollout_.work.conclude(asked);
  }

  Pending drain(const Wave& wave) {
    if (!is_chosen_) return restart_.drain(wave);
    require_serving_stand_in();
    try {
      return rollout_.work.await_idle({.waives_unfetched_results = is_behind_route(run_.current())});
    } catch (const Error& error) {
      if (error.fault() == Fault::Refused) throw Postponed(error);  // The old server still has work.
      throw;
    }
  }

  void require_serving_stand_in() const {
    if (serving() == nullptr)
      throw run_.error(Fault::Failed, "the stand-in has stopped serving, so the old server stays",
                       "Run the command again.");
  }

  /// One write decides who serves. The Services follow from the plan, so a run that is killed leaves none astray.
  Wait appoint(bool is_stand_in) {
    const api::Pod& stand_in = *live().server();
    const api::Pod* from = is_stand_in ? run_.current().server() : &stand_in;
    const api::Pod& to = is_stand_in ? stand_in : *run_.current().server();
    // Behind a route, the switch cuts off the sessions of the server that loses its clients.
    if (is_behind_route(run_.current()) && from != nullptr && (is_stand_in || stand_in.ready)) {
      std::vector<const api::Object*> services = routed_services(run_.current(), *from);
      std::erase_if(services, [&](const api::Object* one) { return !one->meta.owned_by(run_.owner().meta.uid); });
      if (Pending wait = rollout_.route_pause.await_quiet({from}, services)) return *wait;
    }
    rollout_.reconciler.expectations.patch(stand_in,
                                           {{"annotations", {{api::keys::serves, is_stand_in ? "true" : "false"}}}});
    stand_in_.note_used();
    rollout_.route_pause.resume(&to);
    run_.reporter.action("sending new clients to " + to.ref().brief());
    return look_again();
  }

  void hand_over() {
    if (!is_chosen_) return;
    const Time began = run_.now();
    Switchover switchover;
    try {
      run_.wait_until([&]() -> Pending {
        if (Pending wait = rollout_.reconciler.reconcile(/*is_server_next=*/true)) return wait;
        if (live().server() == nullptr || !live().server()->ready) {
          // A list may lag behind what the stand-in's own watch has shown.
          if (run_.since(began) >= std::chrono::seconds(10)) require_serving_stand_in();
          return Wait{"the stand-in to be Ready"};
        }
        return run_.snapshot().is_stand_in_appointed() ? switchover.await(run_) : appoint(true);
      });
    } catch (const Error& error) {
      throw Postponed(error);  // The new spec has not run as the real server yet.
    }
  }

  void hand_back() {
    if (!is_chosen_ && !was_left_) return;
    Monitor& monitor = rollout_.monitor;
    Switchover switchover;
    try {
      run_.wait_until([&]() -> Pending {
        if (Pending wait = rollout_.reconciler.reconcile()) return wait;
        if (live().server() == nullptr) return stand_in_.remove(live());
        if (const auto pods = monitor.awaited_pods()) return monitor.diagnose(*pods);
        if (run_.snapshot().is_stand_in_appointed()) {
          const std::optional<std::string> proof = monitor.awaited_proof();
          return proof ? Wait{*proof} : appoint(false);
        }
        if (Pending wait = switchover.await(run_)) return wait;
        return stand_in_.remove(live());
      });
    } catch (const Error& error) {
      if (error.fault() != Fault::Refused) throw;
      leave_stand_in(error);
    }
  }

  /// The stand-in is still in use. That is no failure if every new client gets the new spec.
  void leave_stand_in(const Error& why) {
    if (serving() != nullptr && !stand_in_.is_current(*serving())) throw Postponed(why);
    run_.reporter.note(why.cause());
    run_.left_for_later = fmt::format("the stand-in {}, until a later rollout finds it unused",
                                      serving() != nullptr ? "serves on" : "stays for its sessions");
  }

  Run& run_;
  Rollout& rollout_;
  Drainer restart_;
  StandIn stand_in_;
  bool is_chosen_ = false;
  bool was_left_ = false;  // By an earlier run.
};

}  // namespace

std::unique_ptr<Feature> handover(Rollout& rollout) {
  return std::make_unique<Handover>(rollout);
}

}  // namespace sparkops::rollout
