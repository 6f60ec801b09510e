#include "rollout/store/store.hpp"

#include "rollout/plan/departures.hpp"
#include "rollout/plan/store_resource.hpp"
#include "rollout/run/pods.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::rollout {
namespace {

class Store {
 public:
  Store(Run& run, WorkCheck& work, Farewell& farewell) : run_(run), work_(work), farewell_(farewell) {}

  std::set<std::string> run() {
    run_.approve();
    run_.wait_until([this] { return poll(); });
    if (stores_resource(run_.approval.plan)) {
      // The answer to our write may have been lost.
      run_.has_stored_spec = run_.has_written = true;
      // A server that is kept for now ends its sessions later.
      if (run_.held_server.empty() && !brake_) {
        for (const Departure& departure : left_to_operator_) farewell_.note_gone(departure.uid);
      }
      // The operator must see the new spec before it sees a pod go.
      run_.runtime().sleep(Duration(250));
    }
    if (run_.approval.is_left_to_operator)
      run_.reporter.note(run_.operator_name() + " replaces the pods by itself, so none is deleted here");
    return restarted_;
  }

 private:
  Pending poll() {
    constexpr int most_conflicts = 8;
    run_.require_no_refusal();
    run_.require_approved_spec("preflight");
    if (is_spec_pending()) run_.approve();
    try {
      // The history must never tell of a restart that no pod is marked for. A controller's pods are marked in the spec.
      mark_old_pods();
      const bool is_mark_in_spec = run_.options.plan.restart && run_.current().controller() != nullptr;
      const interrupt::Shield until_recorded(is_mark_in_spec);
      if (Pending wait = is_mark_in_spec ? store_spec() : done) return wait;
      if (!run_.revision && is_a_revision()) begin_revision();
      save_revision();
      rotate_token();
      return store_spec();
    } catch (const Error& error) {
      // Someone has written since our read, or our own write has taken place without an answer.
      run_.cache.read_intended();
      if (error.fault() != Fault::Conflict || ++conflicts_ == most_conflicts) throw;
      return look_again();
    }
  }

  [[nodiscard]] bool is_spec_pending() const { return !run_.has_stored_spec && stores_resource(run_.current().plan); }

  void mark_old_pods() {
    const judge::PlanOptions& options = run_.options.plan;
    if (!run_.current().assessment.should_serve() || run_.current().controller() != nullptr) return;
    for (const judge::JudgedSet& set : run_.current().sets) {
      const bool restarts = options.restart && set.role != model::Role::Executor && set.wanted != nullptr &&
                            (options.group.empty() || options.group == set.name);
      for (const judge::JudgedPod& judged : set.pods) {
        const api::Pod& pod = *judged.pod;
        if (!pod.active() || marked_.contains(pod.meta.uid)) continue;
        StringMap annotations;
        // Once the spec is stored, the resource's generation no longer shows that a pod which stays is current.
        const bool needs_stamp =
            judged.stale() || (judged.verdict == model::Verdict::Same && !judged.member->differences.empty());
        if (judged.earned && needs_stamp) annotations[api::keys::stamp] = judged.earned->encode();
        if (restarts) annotations[api::keys::restart] = format_time(run_.now());
        if (annotations.empty()) continue;
        annotate(run_, pod, annotations);
        marked_.insert(pod.meta.uid);
        if (restarts) restarted_.insert(pod.meta.uid);
      }
    }
  }

  [[nodiscard]] bool is_a_revision() const {
    return run_.approval.plan.restarts() > 0 || run_.approval.makes_server || !run_.snapshot().pending_spec.is_null() ||
           has_revision_to_settle(run_.cache.view(), run_.options);
  }

  void begin_revision() {
    const View& view = run_.cache.view();
    if (!user_) user_ = run_.client().user_name().value_or(system::local_user());
    history::History history = view.history;
    if (run_.snapshot().stored) {
      const judge::Resource stored = judge::as_stored(view.intent.resource);
      try {
        history.note_running(judge::reconcile(stored));
      } catch (const Error& error) {
        run_.reporter.note("what runs now is not kept in the history: " + error.cause());
      }
    }
    history.begin(view.reconciliation, cause_of(view.intent, view.reconciliation.plan), *user_);
    history.trim(run_.settings.history_length);
    run_.revision.emplace(std::move(history), view);
  }

  void save_revision() {
    try {
      run_.save_revision();
    } catch (const Error& error) {
      if (error.fault() == Fault::Conflict) run_.revision.reset();
      throw;
    }
  }

  /// This comes after the marks, so that whoever finishes the run also ends the old token's life.
  void rotate_token() {
    if (!run_.options.rotate_token || has_rotated_token_) return;
    const api::Pod* server = run_.current().server();
    expose::rotate_token(run_.session(), run_.owner(), run_.current().main_endpoint().logins.next,
                         server != nullptr ? server->meta.uid : "");
    has_rotated_token_ = run_.has_written = true;
  }

  Pending store_spec() {
    if (!is_spec_pending()) return done;
    // An operator that replaces the pods by itself may do so as soon as it sees the spec.
    if (run_.approval.is_left_to_operator) {
      left_to_operator_ = departures(run_.current());
      if (Pending wait = work_.await_idle()) return wait;
      if (Pending wait = farewell_.save_logs(left_to_operator_)) return wait;
      farewell_.note_what_ends({});
    }
    if (const auto* controller = run_.current().controller(); controller != nullptr && !run_.options.force)
      brake_ = controller->brake;
    run_.cache.note_stored(store_resource(run_.single_attempt_client(), *run_.current().resource, false, brake_));
    run_.has_stored_spec = true;
    run_.report("SpecStored", (run_.snapshot().stored ? "updated " : "created ") + run_.ref().brief());
    return done;
  }

  Run& run_;
  WorkCheck& work_;
  Farewell& farewell_;
  Wave left_to_operator_;
  std::optional<model::Brake> brake_;
  std::set<std::string> marked_;
  std::set<std::string> restarted_;
  std::optional<std::string> user_;
  bool has_rotated_token_ = false;
  int conflicts_ = 0;
};

}  // namespace

void ensure_login_token(Run& run) {
  run.retry([&] {
    const model::Login& login = run.current().main_endpoint().logins.next;
    const bool is_ours_to_make =
        run.snapshot().mode == model::OperatorMode::Absent || route::may_want_token_login(run.snapshot());
    if (login.generated && is_ours_to_make) expose::ensure_token(run.session(), run.owner(), login);
  });
}

std::set<std::string> store(Run& run, WorkCheck& work, Farewell& farewell) {
  return Store(run, work, farewell).run();
}

}  // namespace sparkops::rollout
