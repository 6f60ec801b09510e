#include "rollout/suspend/suspend.hpp"

#include <algorithm>

#include "rollout/checks/checks.hpp"
#include "rollout/handover/services.hpp"
#include "rollout/plan/store_resource.hpp"
#include "rollout/replace/eviction.hpp"
#include "rollout/suspend/field.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"

namespace sparkops::rollout {
namespace {

/// An autoscaler would start the server again, or stop counting for it.
void require_no_autoscaler(Run& run) {
  const api::Ref resource = run.ref();
  if (!run.current().resource->kind->info().needs_mark) return;  // Only Kubernetes' own kinds can be scaled so.
  const auto scales_it = [&](const api::Object& autoscaler) {
    return json::text(autoscaler.body, "spec.scaleTargetRef.kind") == resource.type.kind &&
           json::text(autoscaler.body, "spec.scaleTargetRef.name") == resource.name;
  };
  const auto found = run.client().list({api::types::autoscaler, resource.ns}, scales_it);
  if (found && !found->empty())
    throw run.error(Fault::Refused, found->front().ref().brief() + " decides its replicas",
                    "Have that autoscaler scale it to zero, or remove the autoscaler.");
}

class Suspending : public Feature {
 public:
  explicit Suspending(Rollout& rollout) : run_(rollout.run), rollout_(rollout) {
    rollout.stages[Phase::Check].emplace_back([this] { check(); });
    rollout.stages[Phase::Drain].emplace_back([this] { skip_if_in_use([this] { await_no_work(); }); });
    rollout.stages[Phase::Store].emplace_back([this] { skip_if_in_use([this] { stop(); }); });
  }

  void require_due() override {
    if (const auto obstacle = judge::obstacle_to_suspending(run_.current(), is_asked_for())) decline(run_, *obstacle);
    if (!run_.options.force) run_.require_setting(config::session_idle_key);
    if (is_suspended() && !judge::is_half_suspended(run_.current()))
      throw Declined(Outcome::Unchanged, "it is suspended already");
  }

  [[nodiscard]] bool is_unfinished() const override { return true; }
  [[nodiscard]] std::vector<kube::Access> rights() const override { return rights_to_become(run_, suspended()); }

  void describe(Result& result) const override {
    result.freed = freed_;
    result.plan.steps.clear();
    result.withheld.clear();
    if (!run_.options.dry_run) result.outcome = Outcome::Suspended;
    result.message =
        (run_.options.dry_run ? "it would be suspended, which frees " : "suspended, which freed ") + freed_.str();
  }

  [[nodiscard]] std::string aftermath() const override {
    if (!is_suspended()) return {};
    return fmt::format("`{}` finishes the job, and `{}` takes it back.", run_.ref().command("suspend"),
                       run_.ref().command("resume"));
  }

 private:
  [[nodiscard]] const judge::Resource& resource() const { return *run_.current().resource; }
  [[nodiscard]] bool is_suspended() const { return judge::is_suspended(resource()); }
  [[nodiscard]] bool is_asked_for() const { return resource().named && !run_.options.idle_for; }

  [[nodiscard]] judge::Resource suspended() const {
    if (is_suspended()) return resource();
    return judge::as_suspended(resource(), {.user = user_,
                                            .time = run_.client().server_time(),
                                            .is_cluster_wide = run_.snapshot().cluster_wide.has_value()});
  }

  /// The pods that are ours to evict once the field is set. Where there are none, the write itself ends the server.
  [[nodiscard]] Wave evictions_to_come() const {
    const judge::Resource next = suspended();
    return evictions(judge::reconcile(next, run_.options.plan));
  }

  void check() {
    freed_ = api::footprint_of(run_.snapshot().all_pods());
    if (is_suspended()) return;
    try {
      require(run_, {"whether it could be resumed", "", [this](Run&) { require_way_back(); }});
    } catch (const Error& error) {
      if (error.fault() != Fault::Refused && error.fault() != Fault::Rejected) throw;
      decline(run_, {error.cause(), error.hint()});
    }
    if (run_.current().plan.verdict == model::Verdict::Differs)
      run_.reporter.warning("its pods differ from its spec, and `resume` starts that spec with no trial");
    if (const std::string advice = judge::advice_for_reverting_tool(resource()); !advice.empty())
      run_.reporter.warning(
          fmt::format("{} manages it, and may start it again. {}", judge::reverting_tool(run_.owner().meta), advice));
  }

  void require_way_back() {
    user_ = run_.client().user_name().value_or(system::local_user());
    require_no_autoscaler(run_);
    store_suspension(run_.client(), run_.snapshot().stored.value(), suspended().snapshot.stored.value(), true);
    std::set<std::string> sets;
    for (const model::PodTemplate& pods : run_.current().desired.pods) {
      if (pods.replicas > 0 && sets.insert(pods.set).second) admitted_spec(run_, pods);
    }
    require_references(run_, sets);
    require_budgets_allow(run_, evictions_to_come());
    // A rollout does not wait for an application that the next server gets too. Here there is no next server.
    if (!rollout_.work.look({}).hosts_application()) return;
    if (!resource().named && !run_.options.force)
      throw run_.error(Fault::Refused, "it has a Serve application", "Name it to stop it anyway.");
    if (!run_.options.idle_for) run_.reporter.warning("its Serve applications answer no call while it is suspended");
  }

  void skip_if_in_use(const Stage& stage) {
    try {
      stage();
    } catch (const StillBusy& busy) {
      take_back();
      if (run_.options.idle_for) throw Declined(Outcome::Skipped, "it is in use: " + busy.work);
      throw;
    } catch (const Error& error) {
      if (error.fault() == Fault::Refused) take_back();
      throw;
    }
  }

  /// A server that got work or fell silent between the write and the eviction must not stay on as a suspended one.
  void take_back() {
    if (run_.scope.evictions > 0 || !judge::suspension_of(resource()) || evictions(run_.current()).empty()) return;
    run_.wait_until([this]() -> Pending {
      if (!is_suspended()) {
        forget_suspension(run_);
        return done;
      }
      store_field(run_, judge::as_resumed(resource()));
      return look_again();
    });
    run_.reporter.action("took the suspension back, since the server may have work");
  }

  void await_no_work() {
    run_.wait_until([this] {
      if (!is_suspended()) rollout_.route_pause.resume();
      return rollout_.work.await_idle();
    });
    run_.reread();
  }

  /// Done when no route brings a client any more, and the servers had no work after that.
  Pending await_last_client() {
    const std::vector<const api::Pod*> servers = run_.current().all_servers();
    std::vector<const api::Object*> services;
    for (const api::Pod* server : servers) {
      for (const api::Object* service : routed_services(run_.current(), *server)) {
        if (std::ranges::count(services, service) == 0) services.push_back(service);
      }
    }
    return services.empty() ? rollout_.work.await_idle() : rollout_.route_pause.await_quiet(servers, services);
  }

  Pending set_field() {
    constexpr std::chrono::seconds shelf_life(2);  // Of a look that showed no work.
    if (is_suspended()) return done;
    rollout_.route_pause.resume();
    if (const auto obstacle = judge::obstacle_to_suspending(run_.current(), is_asked_for())) decline(run_, *obstacle);
    left_to_operator_.clear();
    if (evictions_to_come().empty()) {
      for (const api::Pod& pod : run_.snapshot().pods) left_to_operator_.push_back({.uid = pod.meta.uid});
      if (Pending wait = rollout_.farewell.save_logs(left_to_operator_)) return wait;
      if (Pending wait = await_last_client()) return wait;
      rollout_.farewell.note_what_ends({});
    }
    const Time looked = run_.now();
    store_field(run_, suspended(), [&] { return run_.since(looked) <= shelf_life; });
    return look_again();
  }

  /// An operator that has not seen the spec yet makes another server, which is evicted in its turn.
  Pending remove_pods() {
    constexpr std::chrono::seconds time_for_waiting_pod(10);
    constexpr std::size_t most_servers = 3;
    if (!is_suspended())
      throw run_.error(Fault::Conflict, "someone has taken the suspension out of its spec",
                       judge::advice_for_reverting_tool(resource()));
    if (!left_to_operator_.empty()) rollout_.farewell.hurry_deleted_servers();
    Wave wave = evictions(run_.current());
    std::ranges::sort(wave, {}, &Departure::role);
    if (!wave.empty() && wave.front().role == model::Role::Server) servers_.insert(wave.front().uid);
    if (servers_.size() > most_servers)
      throw run_.error(Fault::Failed, run_.operator_name() + " keeps making a server that runs");
    note_departed(rollout_, evicted_);
    evicted_ = wave;
    if (Pending wait = wave.empty() ? done : evict(rollout_, wave, [this](const Wave&) { return await_last_client(); }))
      return wait;
    const std::vector<api::Pod>& pods = run_.snapshot().pods;
    const auto is_still_there = [](const api::Pod& pod) { return pod.takes_room() || pod.meta.deleting; };
    if (!wave.empty() || std::ranges::any_of(pods, is_still_there)) {
      emptied_ = run_.now();
      return Wait{"its pods to leave their nodes"};
    }
    const bool awaits_pod = resource().kind->info().suspend_field.value().leaves_waiting_pod && pods.empty() &&
                            run_.snapshot().mode == model::OperatorMode::Present;
    if (awaits_pod && run_.since(emptied_) < time_for_waiting_pod)
      return Wait{run_.operator_name() + " to take up the spec"};
    return done;
  }

  /// A Deployment's executors drop out of the view with the server that owns them.
  Pending await_last_pod(std::vector<api::Pod>& pods) {
    for (; !pods.empty(); pods.pop_back()) {
      const std::optional<api::Metadata> live = run_.client().get_metadata(pods.back().ref());
      if (live && live->uid == pods.back().meta.uid)
        return Wait{"its pods to leave their nodes", std::chrono::seconds(1)};
    }
    return done;
  }

  void stop() {
    std::vector<api::Pod> executors;
    if (const judge::JudgedSet* set = run_.current().executors();
        set != nullptr && run_.current().controller() != nullptr)
      for (const judge::JudgedPod& judged : set->pods) executors.push_back(*judged.pod);
    const bool was_suspended = is_suspended();
    run_.approve();
    run_.wait_until([this] { return set_field(); });
    if (!was_suspended) run_.report("Suspended", "suspended " + run_.ref().brief());
    for (const Departure& departure : left_to_operator_) rollout_.farewell.note_gone(departure.uid);
    rollout_.watch();
    run_.wait_until([this] { return remove_pods(); });
    run_.retry([this] { rollout_.route_pause.resume(); });
    run_.wait_until([&] { return await_last_pod(executors); });
    run_.retry([this] { run_.approve(); });
  }

  Run& run_;
  Rollout& rollout_;
  std::string user_;
  api::Footprint freed_;
  Wave left_to_operator_;
  Wave evicted_;                   // By the last poll, whose answers may have been lost.
  std::set<std::string> servers_;  // By uid: those that had to be evicted.
  Time emptied_;
};

}  // namespace

std::unique_ptr<Feature> suspending(Rollout& rollout) {
  return std::make_unique<Suspending>(rollout);
}

}  // namespace sparkops::rollout
