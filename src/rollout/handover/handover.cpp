#include "rollout/handover/handover.hpp"

#include <algorithm>

#include "rollout/handover/obstacles.hpp"
#include "rollout/handover/services.hpp"
#include "rollout/handover/stand_in.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::rollout {
namespace {

bool changes_selector(const model::Step& step) {
  return !step.held_back && step.action() == model::Action::Update &&
         std::ranges::any_of(step.changes,
                             [](const model::Change& one) { return one.field.starts_with("spec.selector"); });
}

/// Waits until the Services were seen to be right, both before and after the time that their traffic needs to follow.
class Switchover {
 public:
  Pending await(Run& run) {
    const std::vector<model::Step>& steps = run.current().plan.steps;
    if (const auto behind = std::ranges::find_if(steps, changes_selector); behind != steps.end()) {
      switched_.reset();
      if (run.since(reread_) >= std::chrono::seconds(2)) reread(run);
      return Wait{behind->target.brief() + " to keep its new selector"};
    }
    if (!switched_) switched_ = run.now();
    const Time followed = *switched_ + route::controller_lag;
    if (reread_ >= followed) return done;
    if (run.now() < followed) return Wait{"the traffic to follow"};
    reread(run);
    return look_again();
  }

 private:
  void reread(Run& run) {
    reread_ = run.now();
    run.cache.reread_related_objects();
  }

  std::optional<Time> switched_;
  Time reread_;
};

class Handover : public Feature {
 public:
  explicit Handover(Rollout& rollout)
      : run_(rollout.run), rollout_(rollout), restart_(rollout.drainer), stand_in_(rollout.run, rollout.work) {
    rollout.stages[Phase::Check].emplace_back([this] { choose_strategy(); });
    rollout.stages[Phase::Try].emplace_back([this] { start_stand_in(); });
    rollout.stages[Phase::Store].emplace_back([this] { hand_over(); });
    rollout.stages[Phase::Verify].emplace_back([this] { hand_back(); });
    rollout.drainer = {.check = [this](const Wave& wave) { return check(wave); },
                       .drain = [this](const Wave& wave) { return drain(wave); }};
  }

  [[nodiscard]] bool is_unfinished() const override { return live().server() != nullptr; }

  std::optional<CleanUp> clean_up() override {
    if (!stand_in_.may_be_unused()) return std::nullopt;
    return CleanUp{[this] { return stand_in_.remove_unused(); },
                   "the stand-in may still be there; the next rollout deletes it"};
  }

  [[nodiscard]] std::string aftermath() const override {
    return live().serving() != nullptr ? "The stand-in " + live().serving()->ref().brief() + " serves." : "";
  }

 private:
  [[nodiscard]] const model::StandIn& live() const { return run_.snapshot().stand_in; }

  void choose_strategy() {
    const api::Pod* server = replaced_server(run_.current());
    // A stand-in is never left to serve only because of --wait=false.
    if (is_unfinished()) run_.waits_for_pods = true;
    if (run_.settings.strategy == config::Strategy::Restart || server == nullptr ||
        run_.current().main_endpoint().name != model::EndpointName::Connect)
      return;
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
    const StandIn::Start start = stand_in_.start();
    run_.is_spec_tried = start.has_tried_spec;
    if (start.lack_of_room.empty()) return;
    give_up(start.lack_of_room);
    run_.wait_until([&] { return stand_in_.remove_unused(); });
  }

  /// Where connections stay with their pod, the old server is drained only once it gets no new ones.
  Pending check(const Wave& wave) {
    const bool switches_first = is_chosen_ && (!is_behind_route(run_.current()) || live().serving() != nullptr);
    return switches_first ? done : restart_.check(wave);
  }

  Pending drain(const Wave& wave) {
    if (!is_chosen_) return restart_.drain(wave);
    require_serving_stand_in();
    return rollout_.work.await_idle({.waives_unfetched_results = is_behind_route(run_.current())});
  }

  void require_serving_stand_in() const {
    if (live().serving() == nullptr)
      throw run_.error(Fault::Failed, "the stand-in has stopped serving, so the old server stays",
                       "Run the command again.");
  }

  /// One write decides who serves. The Services follow from the plan, so a run that is killed leaves none astray.
  Wait appoint(bool is_stand_in) {
    const api::Pod& stand_in = *live().server();
    // Behind a route, the switch cuts off the queries of the server that loses its clients.
    if (is_behind_route(run_.current()) && (is_stand_in || stand_in.ready)) {
      if (Pending wait = rollout_.work.await_idle({.other_pod = is_stand_in ? nullptr : &stand_in})) return *wait;
    }
    rollout_.reconciler.expectations.patch(stand_in,
                                           {{"annotations", {{api::keys::serves, is_stand_in ? "true" : "false"}}}});
    stand_in_.note_used();
    run_.reporter.action("sending new clients to " + (is_stand_in ? stand_in : *run_.current().server()).ref().brief());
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
        return live().is_appointed() ? switchover.await(run_) : appoint(true);
      });
    } catch (const Error& error) {
      throw Postponed(error);  // The new spec has not run as the real server yet.
    }
  }

  void hand_back() {
    if (!run_.waits_for_pods) return;
    Monitor& monitor = rollout_.monitor;
    Switchover switchover;
    try {
      run_.wait_until([&]() -> Pending {
        if (live().pods.empty()) return done;
        if (Pending wait = rollout_.reconciler.reconcile()) return wait;
        if (live().server() == nullptr) return Wait{"the stand-in's pods to go"};
        if (const auto pods = monitor.awaited_pods()) return monitor.diagnose(*pods);
        if (live().is_appointed()) {
          const std::optional<std::string> proof = monitor.awaited_proof();
          return proof ? Wait{*proof} : appoint(false);
        }
        if (Pending wait = switchover.await(run_)) return wait;
        return stand_in_.remove(*live().server());
      });
    } catch (const Error& error) {
      if (error.fault() == Fault::Refused) throw Postponed(error);  // The stand-in still has work.
      throw;
    }
  }

  Run& run_;
  Rollout& rollout_;
  Drainer restart_;
  StandIn stand_in_;
  bool is_chosen_ = false;
};

}  // namespace

std::unique_ptr<Feature> handover(Rollout& rollout) {
  return std::make_unique<Handover>(rollout);
}

}  // namespace sparkops::rollout
