#include <algorithm>
#include <array>

#include "rollout/driver/inquirer.hpp"
#include "rollout/driver/narrator.hpp"
#include "rollout/driver/writer.hpp"
#include "rollout/machine/decide.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/match.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::rollout {
namespace {

/// No request may outlast the wait that it is part of by much. The API server itself gives up after a minute.
Duration longest_call_under(Duration timeout) {
  constexpr Duration shortest = std::chrono::seconds(10);
  constexpr Duration longest = std::chrono::seconds(65);
  return timeout == Duration::zero() ? longest : std::clamp(timeout, shortest, longest);
}

/// Observes, lets the machine decide, acts, and waits. It decides nothing.
class Driver {
 public:
  Driver(const cluster::Session& session, Narrator& narrator, judge::Resource resource,
         const cluster::Settings& settings)
      : lock_(session, {api::types::lease, resource.ref().ns, bookkeeping::bookkeeping_name(resource.ref())},
              settings.lease),
        client_(session.client.with({[this] { lock_.require_held(); }, longest_call_under(settings.timeout)})),
        hasty_client_(session.client.with({[this] { lock_.require_held(); }, std::chrono::seconds(5)})),
        punctual_client_(
            session.client.with({[this] { lock_.require_held(); }, longest_call_under(settings.timeout), false})),
        session_(session.through(client_)),
        observer_(session_, std::move(resource)),
        narrator_(narrator) {
    lock_.set_owner(observer_.resource());
  }

  /// Returns the last phase.
  Phase drive(State state) {
    Runtime& runtime = session_.runtime();
    while (!state.is_over) {
      seen_.stop_requested = runtime.stop_requested();
      observe(state);
      Decision decision = decide(std::move(state), seen_, runtime.now());
      state = std::move(decision.state);

      const interrupt::Shield shield(state.defers_stop());
      perform(std::move(decision.actions), state);
      if (decision.pause > Duration::zero())
        runtime.wait(decision.pause,
                     [&] { return runtime.stop_requested() || (is_watching_ && observer_.has_news()); });
    }
    return std::move(state.phase);
  }

 private:
  void observe(const State& state) {
    const interrupt::Shield shield(state.defers_stop());
    const bool is_due = session_.runtime().now() >= state.wait.retry;
    is_watching_ = is_due && state.needs_view();
    seen_.blindness.reset();
    seen_.is_current = is_due;
    try {
      if (is_watching_) observer_.update(state.lens, state.options);
      if (is_due) seen_.trial_pods = observer_.trial_pods(state.lens.trials);
    } catch (const Error& error) {
      seen_.blindness = error;
    }
    seen_.view = observer_.view();
    seen_.lease = lock_.tenure();
  }

  kube::Client& client_for(const Action& action, const State& state) {
    // What is dispensable, or holds up an exit, gets little time.
    if (std::holds_alternative<act::Record>(action) || state.is_closing()) return hasty_client_;
    // What ends a server's work is sent once. The machine looks again before it tries again.
    const bool rests_on_a_look = std::holds_alternative<act::Evict>(action) ||
                                 std::holds_alternative<act::RemoveStandIn>(action) ||
                                 std::holds_alternative<act::StoreSpec>(action);
    return rests_on_a_look ? punctual_client_ : client_;
  }

  void perform(std::vector<Action> actions, const State& state) {
    seen_.effects.clear();
    for (Action& action : actions) {
      const auto* evict = std::get_if<act::Evict>(&action);
      if (evict != nullptr && evict->not_after && session_.runtime().now() > *evict->not_after) return;
      Effect& effect = seen_.effects.emplace_back(Effect{.action = std::move(action)});
      const cluster::Session session = session_.through(client_for(effect.action, state));
      try {
        match(
            effect.action, [&](const act::Say& line) { narrator_.say(line); },
            [&](const act::Ask& ask) {
              Inquirer(session, state.options, *observer_.view(), &lock_).answer(ask.question, seen_.answers);
            },
            [&](const act::TakeLease&) { effect.rival = lock_.try_acquire(); },
            [&](const auto& write) { Writer(session, observer_, effect).write(write); });
      } catch (const Error& error) {
        effect.error = error;
        return;
      }
    }
  }

  bookkeeping::Lock lock_;
  kube::Client client_;
  kube::Client hasty_client_;
  kube::Client punctual_client_;
  cluster::Session session_;
  Observer observer_;
  Narrator& narrator_;
  Observation seen_;
  bool is_watching_ = true;
};

/// A resource takes its Lease and its pods with it, and their loss may be the first that a run sees of that.
Error root_cause(kube::Client& client, const judge::Resource& resource, const Error& error) {
  if (!resource.snapshot.stored || error.fault() == Fault::Interrupted || client.runtime().stop_requested())
    return error;
  const auto live =
      kube::if_possible([&] { return client.with({.longest_call = std::chrono::seconds(5)}).get(resource.ref()); });
  const bool is_there = live.value && live.value->meta.uid == resource.snapshot.stored->meta.uid;
  return live.unread || is_there ? error : cluster::deleted_meanwhile(resource.ref());
}

void prove_external_logins(const cluster::Session& session, judge::Resource resource,
                           std::optional<model::OperatorMode> mode, Result& result) {
  result.plan.withheld.clear();
  resource = expose::keep_gates(session, std::move(resource), {.mode = mode, .patience = 2 * route::controller_lag},
                                result.plan);
  std::ranges::copy(result.plan.withheld, std::back_inserter(result.withheld));
  result.addresses = judge::reconcile(resource).routes.addresses;
}

}  // namespace

Result roll_out(const cluster::Session& session, judge::Resource resource, Options options,
                const cluster::Settings& settings) {
  const Time start = options.started = session.runtime().now();
  const std::string run_id = crypto::sha256_hex(resource.ref().str() + format_micro_time(start));
  const bool writes = !options.dry_run;
  const std::optional<model::OperatorMode> mode = options.mode;
  Narrator narrator(session);
  std::vector<model::Step> closings;
  if (writes && resource.snapshot.stored)
    closings = expose::close_unguarded(session, judge::as_stored(resource), resource);
  Phase last =
      Driver(session, narrator, resource, settings).drive(initial_state(std::move(options), settings, run_id, start));
  if (const auto* refused = std::get_if<phase::Refused>(&last))
    throw root_cause(session.client, resource, refused->error);
  if (const auto* failed = std::get_if<phase::Failed>(&last)) throw root_cause(session.client, resource, failed->error);
  Result result = std::move(std::get<phase::Done>(last).result);
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());
  if (!closings.empty() && result.outcome == Outcome::Unchanged) {
    result.outcome = Outcome::RolledOut;
    result.message = "up to date";
  }
  resource.file.reset();
  if (writes && std::ranges::any_of(result.addresses, &route::Address::has_external_login))
    prove_external_logins(session, cluster::observe_again(session, resource, mode), mode, result);
  result.duration = session.runtime().since(start);
  return result;
}

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"Unchanged", "RolledOut", "Applied", "DryRun",
                             "Skipped",   "Deferred",  "Failed",  "NotStarted"};
  return names.at(static_cast<std::size_t>(outcome));
}

}  // namespace sparkops::rollout
