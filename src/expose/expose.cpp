#include "sparkops/expose/expose.hpp"
#include "sparkops/cluster/events.hpp"

#include <algorithm>

#include "expose/intent.hpp"
#include "expose/writing.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/cluster/pod_proxy.hpp"
#include "sparkops/cluster/tracker.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/state.hpp"
#include "sparkops/judge/trouble.hpp"

namespace sparkops::expose {
namespace {

using model::Part;

bool outdates_a_route(const model::Step& step) {
  return step.part == Part::Route && step.held_back.empty() && step.action() != model::Action::Create &&
         step.target.type != api::types::pod;
}

judge::Subject prepared(const cluster::Session& session, judge::Subject subject, const Options& options) {
  if (!subject.snapshot.stored)
    throw Error(Fault::NotFound, subject.ref().str(), "does not exist yet",
                "Create it first: give the same -f to `kubectl sparkops rollout`.");
  subject = cluster::await_operator(session, std::move(subject), options.mode);
  if (subject.file) judge::lay_file_routes_over(subject);
  return subject;
}

/// Returns the steps that it took, which `wanted` no longer needs.
std::vector<model::Step> close_first(const cluster::Session& session, const judge::Subject& stored,
                                     judge::Subject& wanted, const Options& options) {
  if (options.dry_run) return {};
  std::vector<model::Step> closings = close_unguarded(session, stored, wanted);
  if (!closings.empty()) cluster::observe_related_objects(session, wanted);
  return closings;
}

/// Another run may have closed a route between our look and our writes.
void close_if_overtaken(const cluster::Session& session, const judge::Subject& subject, const Options& options) {
  const api::Object& exposer = subject.snapshot.exposer();
  const std::optional<api::Metadata> now = session.client.get_metadata(exposer.ref());
  if (!now || now->annotations == exposer.meta.annotations) return;
  const judge::Subject fresh = cluster::observe_again(session, judge::as_stored(subject), options.mode);
  for (const model::Step& step : judge::reconcile(fresh).routes.steps) {
    if (step.action() == model::Action::Delete && step.held_back.empty() && is_about(step, options))
      bookkeeping::apply_step(session, fresh.snapshot.resource, step);
  }
}

void name_held_back(const Console& console, const model::Plan& whole, const model::Plan& taken) {
  const auto pods = std::ranges::count(whole.steps, Part::Pods, &model::Step::part);
  if (pods > 0)
    console.note(fmt::format("held back for `{}`, which creates and restarts pods: {}",
                             whole.resource.command("rollout"), text::count(static_cast<std::size_t>(pods), "pod")));
  for (const model::Step& step : taken.steps) {
    if (step.held_back.empty() || (step.part == Part::Route && route::rivals_of(step.target.type).empty())) continue;
    console.note(
        step.part == Part::Route && step.action() == model::Action::Delete
            ? fmt::format("{} stays {}; the next run after that deletes it", step.target.brief(), step.held_back)
            : step.target.brief() + " is held back " + step.held_back);
  }
}

void throw_first_about(const Options& options, const api::Ref& resource,
                       const std::map<model::EndpointName, model::Refusal>& refusals) {
  for (const auto& [endpoint, refusal] : refusals) {
    if (concerns(options, endpoint)) bookkeeping::throw_first(resource, {refusal});
  }
}

/// Returns once the server answers, or once it is clear that none will.
void await_server(const cluster::Session& session, const judge::Subject& subject, const Options& options,
                  Duration timeout) {
  constexpr Duration time_to_appear = std::chrono::seconds(15);
  cluster::PodProxy access(session.client);
  cluster::Tracker tracker(session, subject, options.mode);
  const Stopwatch waiting;
  for (std::string announced;; tracker.wait(Duration(250))) {
    const judge::Subject current = tracker.current();
    const judge::Reconciliation pass = judge::reconcile(current);
    const api::Pod* server = pass.serving_pod();
    const bool expected =
        current.snapshot.mode == model::OperatorMode::Present && pass.assessment.activity == model::Activity::Runs;
    if (server == nullptr && (!expected || waiting.exceeded(time_to_appear))) return;
    if (server != nullptr) {
      const bool needs_ready = std::ranges::any_of(pass.endpoints, &model::Endpoint::needs_ready);
      if (server->phase == api::PodPhase::Running && (server->ready || !needs_ready) &&
          pass.workload->serves(access, *server))
        return;
      if (const auto trouble = judge::trouble_of(*server); trouble && trouble->outlasts_hope(waiting.elapsed())) {
        throw Error(
            Fault::Failed, server->ref().str(),
            "the route is in place, and the pod is broken: " + cluster::explain(session.client, *server, *trouble),
            trouble->hint);
      }
    }
    const std::string why = judge::standing_of(pass, {.server_answers = false}).reason;
    if (std::exchange(announced, why) != why) session.console.waiting("waiting for the server to answer: " + why);
    if (waiting.exceeded(timeout))
      throw Error(Fault::Timeout, subject.ref().str(),
                  "the route is in place, and the server did not answer within " + format_duration(timeout),
                  fmt::format("`{}` says why.", subject.ref().command("status")));
  }
}

std::vector<ProvenAddress> addresses_in(const judge::Reconciliation& pass, const Options& options) {
  std::vector<ProvenAddress> addresses;
  for (const route::Address& address : pass.routes.addresses) {
    if (concerns(options, address.endpoint)) addresses.push_back({address});
  }
  return addresses;
}

/// No server will have its login before a rollout, so there is nothing to wait for.
bool awaits_rollout(const judge::Reconciliation& pass, const route::Address& address) {
  const model::Endpoint& endpoint = *std::ranges::find(pass.endpoints, address.endpoint, &model::Endpoint::name);
  return !address.held_back.empty() && (endpoint.live_login || endpoint.next_login.method == model::LoginMethod::None);
}

/// Waits for the server, and takes the steps that were waiting for it. Returns the subject as it is then.
judge::Subject with_server(const cluster::Session& session, judge::Subject subject, const Options& options,
                           Duration timeout) {
  await_server(session, subject, options, timeout);
  subject = cluster::observe_again(session, subject, options.mode);
  const std::vector<model::Step> steps = judge::reconcile(subject).routes.steps;
  for (const model::Step& step : steps) {
    const bool was_awaited = step.action() == model::Action::Create || step.target.type == api::types::pod;
    if (step.held_back.empty() && is_about(step, options) && was_awaited)
      take_step(session, subject.snapshot.resource, step);
  }
  return steps.empty() ? subject : cluster::observe_again(session, subject, options.mode);
}

std::vector<ProvenAddress> proven_addresses(const cluster::Session& session, const judge::Subject& subject,
                                            const Options& options, Duration timeout) {
  const judge::Reconciliation pass = judge::reconcile(subject);
  std::vector<ProvenAddress> addresses = addresses_in(pass, options);
  for (ProvenAddress& proven : addresses) {
    if (proven.address.routed) session.console.waiting("calling " + proven.address.url());
    proven = prove(session, pass, proven.address, timeout);
  }
  return addresses;
}

/// Takes only the deletions, so that nothing else that is wrong can keep an endpoint open.
Result take_down(const cluster::Session& session, const judge::Reconciliation& pass,
                 const std::optional<api::Object>& stored_holder, const Options& options) {
  throw_first_about(options, pass.plan.resource, pass.routes.unread);
  Result result{.plan = {.resource = pass.plan.resource}, .declared = true};
  std::ranges::copy_if(pass.routes.steps, std::back_inserter(result.plan.steps), [&](const model::Step& step) {
    return step.action() == model::Action::Delete && is_about(step, options);
  });
  write_all(session, pass.snapshot(), stored_holder, result.plan, options.dry_run);
  for (const model::Endpoint& endpoint : pass.endpoints) {
    if (concerns(options, endpoint.name) && !endpoint.operator_ingress.empty()) {
      result.plan.refusals.push_back(
          {fmt::format("{} is still exposed by ingress/{}, which is {}'s", name_of(endpoint.name),
                       endpoint.operator_ingress, pass.subject->kind->info().operator_name),
           endpoint.operator_ingress_remedy});
    }
  }
  return result;
}

/// The other flags asked for an address, and get none.
Result close(const cluster::Session& session, const judge::Reconciliation& pass,
             const std::optional<api::Object>& stored_holder, const Options& options, const model::Refusal& why) {
  Result result = take_down(session, pass, stored_holder, options);
  if (!only_withdraws(options)) {
    result.plan.refusals.push_back({"it is closed: " + why.cause, why.hint});
  } else if (result.plan.refusals.empty() && !options.dry_run) {
    session.console.note(
        fmt::format("{} is closed until it has a login, or consent again", name_of(*options.endpoint)));
  }
  return result;
}

/// Returns the addresses as they are afterwards.
std::vector<ProvenAddress> finish_moves(const cluster::Session& session, const judge::Reconciliation& first,
                                        const Options& options, Duration timeout, model::Plan& plan) {
  const Duration patience = options.wait ? capped(timeout, time_for_controller) : Duration::zero();
  const judge::Subject subject = follow_through(session, judge::as_stored(*first.subject), options, patience, plan);
  const judge::Reconciliation pass = judge::reconcile(subject);
  std::vector<model::Note> news = pass.routes.notes;
  std::erase_if(news, [&](const model::Note& note) { return std::ranges::count(first.routes.notes, note) > 0; });
  bookkeeping::print_notes(session.console, news);
  return addresses_in(pass, options);
}

/// What is withheld from the endpoints that the run is about. With flags, the address is all that was asked for.
void take_withheld(const judge::Reconciliation& pass, const Options& options, model::Plan& plan) {
  for (const auto& [endpoint, withheld] : pass.routes.withheld) {
    if (!concerns(options, endpoint)) continue;
    if (options.flags && pass.routes.withheld_listed.empty()) bookkeeping::throw_first(plan.resource, {withheld.why});
    if (!withheld.on_purpose) plan.withheld.push_back(withheld.why);
  }
}

Result planned(const cluster::Session& session, const judge::Reconciliation& pass, const Intent& intent,
               const Options& options) {
  const api::Ref& resource = pass.plan.resource;
  if (pass.snapshot().resource.meta.deleting) bookkeeping::throw_first(resource, pass.plan.refusals);
  Result result{
      .plan = {.resource = resource}, .addresses = addresses_in(pass, options), .declared = is_declared(pass, options)};
  take_withheld(pass, options, result.plan);
  bookkeeping::throw_first(resource, pass.routes.refusals);
  if (options.flags) throw_first_about(options, resource, pass.routes.unread);
  if (intent.changes_route) throw_first_about(options, resource, pass.routes.flaws);
  bookkeeping::print_notes(session.console, pass.routes.notes);
  for (const auto& [endpoint, unread] : pass.routes.unread) session.console.warning(unread.cause);
  check_routes(session, pass);

  // A resource with no route config is untouched.
  const bool mends = !result.addresses.empty() && !pass.assessment.clash && pass.snapshot().may_make_pods();
  std::ranges::copy_if(pass.plan.steps, std::back_inserter(result.plan.steps), [&](const model::Step& step) {
    return step.part == Part::Route ? is_about(step, options)
                                    : step.part == Part::Support && step.held_back.empty() && mends;
  });
  hold_back_forbidden_support(session.client, result.plan);
  return result;
}

/// After the writes: waits for what they began, and calls the addresses.
void see_through(const cluster::Session& session, const judge::Reconciliation& pass, const Options& options,
                 Duration timeout, Result& result) {
  const bool has_written = std::ranges::any_of(result.plan.steps, &std::string::empty, &model::Step::held_back);
  if (has_written) close_if_overtaken(session, *pass.subject, options);
  const bool follows_through = pass.routes.awaits_status && !result.plan.steps.empty();
  if (follows_through) result.addresses = finish_moves(session, pass, options, timeout, result.plan);
  for (ProvenAddress& proven : result.addresses) {
    // A run for the whole cluster need have no right to Secrets, and leaves the token to the rollout.
    if (!proven.address.held_back.empty() && !pass.snapshot().cluster_wide)
      ensure_token(session, pass.snapshot().resource, proven.address.login);
    proven.address.routed = proven.address.held_back.empty();
  }
  const bool has_gate = std::ranges::any_of(result.addresses, [](const ProvenAddress& one) {
    return one.address.has_external_login && !one.address.by_operator;
  });
  name_held_back(session.console, pass.plan, has_gate ? model::Plan() : result.plan);
  if (!options.wait && !has_gate) return;
  // Until then a call could be answered through the old route, which may have had no login.
  if (!follows_through && std::ranges::any_of(result.plan.steps, outdates_a_route))
    await_controller(session, "drop the old route");
  if (std::ranges::all_of(result.addresses,
                          [&](const ProvenAddress& one) { return awaits_rollout(pass, one.address); })) {
    for (ProvenAddress& proven : result.addresses) proven = prove(session, pass, proven.address);
    return;
  }

  judge::Subject subject = *pass.subject;
  subject.file.reset();
  if (options.wait) subject = with_server(session, std::move(subject), options, timeout);
  if (!options.wait && has_written) subject = cluster::observe_again(session, subject, options.mode);
  const Duration patience = options.wait ? capped(timeout, time_for_controller) : 2 * route::controller_lag;
  if (has_gate)
    subject = keep_gates(session, std::move(subject), {options.endpoint, options.mode, patience}, result.plan);
  result.addresses = options.wait ? proven_addresses(session, subject, options, timeout)
                                  : addresses_in(judge::reconcile(subject), options);
}

}  // namespace

Result expose(const cluster::Session& session, judge::Subject subject, const Options& options,
              const cluster::Settings& settings) {
  subject = prepared(session, std::move(subject), options);
  const judge::Subject stored = judge::as_stored(subject);
  const Intent intent = record_route_config(subject, options);
  if (options.flags) cluster::observe_lookups(session.client, subject);
  const std::vector<model::Step> closings = close_first(session, stored, subject, options);
  const judge::Reconciliation pass = judge::reconcile(subject);

  Result result;
  if (intent.withdraws && pass.routes.withheld.contains(options.endpoint.value())) {
    result = close(session, pass, stored.snapshot.holder, options, pass.routes.withheld.at(*options.endpoint).why);
  } else {
    result = planned(session, pass, intent, options);
    write_all(session, subject.snapshot, stored.snapshot.holder, result.plan, options.dry_run);
    if (!options.dry_run && !result.addresses.empty()) see_through(session, pass, options, settings.timeout, result);
  }
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());
  return result;
}

Result unexpose(const cluster::Session& session, judge::Subject subject, const Options& options) {
  subject = judge::as_stored(prepared(session, std::move(subject), options));
  const judge::Subject stored = subject;
  const bool had_token = route::may_want_token_login(subject.snapshot);
  record_removal(subject, options);
  const std::vector<model::Step> closings = close_first(session, stored, subject, options);
  const judge::Reconciliation pass = judge::reconcile(subject);
  Result result = take_down(session, pass, stored.snapshot.holder, options);
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());

  const model::Endpoint& first = pass.endpoints.front();
  const bool token_in_use = first.next_login.method == model::LoginMethod::Token ||
                            (first.live_login && first.live_login->method == model::LoginMethod::Token);
  if (had_token && token_in_use)
    session.console.note("the server keeps its login, and so its Secret, since removing them would take a restart");
  if (had_token && !token_in_use && !options.dry_run && first.offered_login.generated &&
      !route::wants_token_login(subject.snapshot, pass.endpoints)) {
    remove_token(session, subject.snapshot.resource, first.offered_login);
  }
  return result;
}

}  // namespace sparkops::expose
