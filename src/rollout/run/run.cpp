#include "rollout/run/run.hpp"

#include <algorithm>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/judge/queue.hpp"

namespace sparkops::rollout {
namespace {

/// No request may outlast the wait that it is part of by much. The API server itself gives up after a minute.
Duration longest_call_under(Duration timeout) {
  constexpr Duration shortest = std::chrono::seconds(10);
  constexpr Duration longest = std::chrono::seconds(65);
  return timeout == Duration::zero() ? longest : std::clamp(timeout, shortest, longest);
}

kube::Client guarded(const kube::Client& client, const bookkeeping::Lock& lock, Duration longest_call,
                     bool repeats_writes = true) {
  return client.with({[&lock] { lock.require_held(); }, longest_call, repeats_writes});
}

}  // namespace

void fail(bool is_broken, const Error& error) {
  if (is_broken) throw Broken(error);
  throw Error(error);
}

Run::Run(const cluster::Session& session, bookkeeping::Lock& lease, Reporter& progress, judge::Resource resource,
         Options given_options, config::Settings given_settings)
    : options(std::move(given_options)),
      settings(std::move(given_settings)),
      id(crypto::sha256_hex(resource.ref().str() + format_micro_time(session.runtime().now()))),
      lock(lease),
      reporter(progress),
      client_(guarded(session.client, lease, longest_call_under(settings.timeout))),
      single_attempt_client_(guarded(session.client, lease, longest_call_under(settings.timeout), false)),
      hasty_client_(guarded(session.client, lease, std::chrono::seconds(5))),
      session_(session.through(client_)),
      cache(session_, std::move(resource), options),
      waits_for_pods(options.wait) {}

bool Run::has_timed_out(Time start) const {
  return settings.timeout > Duration::zero() && since(start) >= settings.timeout;
}

Pending Run::poll_once(const std::function<Pending()>& poll) {
  try {
    runtime().sleep({});  // It throws after Ctrl-C.
    if (holds_lease()) lock.require_held();
    cache.refresh();
    if (before_poll) before_poll();
    return poll();
  } catch (const Error& failure) {
    if (!failure.is_transient()) throw;
    if (is_overdue())
      throw error(Fault::Unavailable,
                  fmt::format("gave up after {} of trying: {}", format_duration(settings.timeout), failure.what()));
    last_outage_ = now();
    return Wait{fmt::format("the next attempt, after this error: {}", failure.what()), std::chrono::seconds(1), true};
  }
}

void Run::wait_until(const std::function<Pending()>& poll) {
  // Writes that keep succeeding are no wait, and they must end too.
  constexpr std::chrono::minutes allowance_for_writes(1);
  restart_timeout();
  while (!has_deleted_resource) {
    const Pending wait = poll_once(poll);
    if (!wait) return;
    const bool is_silent = wait->what.empty();
    if (!is_silent) reporter.waiting_for(wait->what);
    if (has_timed_out(is_silent ? wait_began_ + allowance_for_writes : wait_began_))
      throw error(Fault::Timeout,
                  fmt::format("still waiting for {} after {}", is_silent ? "the cluster to settle" : wait->what,
                              format_duration(settings.timeout)),
                  wait->hint.empty() ? "Look with `" + ref().command("status") + "`, or raise --timeout." : wait->hint);
    if (wait->interval == Duration::zero()) continue;
    runtime().wait(wait->interval,
                   [&] { return runtime().stop_requested() || (!wait->is_interval_fixed && cache.has_changes()); });
  }
}

void Run::retry(const std::function<void()>& work) {
  wait_until([&] {
    work();
    return done;
  });
}

void Run::reread() {
  cache.read_intended();
  retry();
}

void Run::report(std::string_view reason, const std::string& message) {
  has_written = true;
  reporter.action(message);
  record_event(reason, message);
}

void Run::record_event(std::string_view reason, const std::string& message, model::Severity severity) {
  bookkeeping::record_event(session_.through(hasty_client_), owner(), reason, message, severity);
}

void Run::note_ended(const std::vector<std::string>& names) {
  std::ranges::transform(names, std::back_inserter(reporter.ended),
                         [](const std::string& name) { return redact::text(name); });
  if (revision) revision->note_ended(names);
}

Error Run::error(Fault fault, std::string cause, std::string hint) const {
  return {fault, ref().str(), std::move(cause), std::move(hint)};
}

void Run::require_no_refusal() const {
  if (const auto& refusal = cache.view().intent.refusal) model::throw_first(ref(), {*refusal});
  model::throw_first(ref(), current().plan.refusals);
  model::throw_first(ref(), current().plan.route_refusals);
}

void Run::require_setting(const std::string& key) const {
  if (settings.unknown.contains(key))
    throw error(Fault::Refused, fmt::format("the setting {} is unknown: {}", key, settings.unknown.at(key)),
                "Nothing was changed. Correct it with `kubectl sparkops setup defaults`, or give its flag.");
}

void Run::require_approved_spec(std::string_view during) const {
  // Kueue writes to the pod templates as it stops and admits them.
  if (has_stored_spec && cache.resource().kind->info().is_queued_whole && !judge::queue_of(current()).empty()) return;
  if (cache.view().fingerprint != approval.fingerprint)
    throw error(Fault::Conflict, fmt::format("someone changed the spec during the {}", during),
                "Run the command again to roll that out.");
}

void Run::approve() {
  approval = approval_of(cache.view());
  scope = scope_of(current());
  // The evidence of an operator may go with the pods that it made.
  if (snapshot().stored && snapshot().mode == model::OperatorMode::Present) cache.set_mode(snapshot().mode);
}

void Run::save_revision() {
  if (const std::optional<Error> denial = revision ? revision->save(client(), owner()) : std::nullopt)
    reporter.warning("this rollout is not kept in the history, so it cannot be undone: " + denial->cause());
}

void Run::clean_up(std::vector<CleanUp> chores, Duration patience) {
  const interrupt::Shield shield;
  is_cleaning_up_ = true;
  before_poll = nullptr;
  const auto finishes = [&](const CleanUp& chore) {
    try {
      lock.require_held();
      return !chore.poll();
    } catch (const Error& failure) {
      if (failure.is_transient()) reporter.waiting_for("the API server, to clean up");
      if (!failure.is_transient() && !chore.if_unfinished.empty()) reporter.note(chore.if_unfinished);
      return !failure.is_transient();
    }
  };
  for (const Time began = now(); holds_lease(); runtime().sleep(Duration(500))) {
    std::erase_if(chores, finishes);
    if (chores.empty() || (patience > Duration::zero() && since(began) >= patience)) break;
  }
  for (const CleanUp& chore : chores) {
    if (!chore.if_unfinished.empty()) reporter.note(chore.if_unfinished);
  }
}

}  // namespace sparkops::rollout
