#include "expose/aftermath.hpp"

#include <algorithm>

#include "expose/intent.hpp"
#include "expose/writing.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/inspect/events.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/state.hpp"
#include "sparkops/judge/trouble.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::expose {
namespace {

using model::Part;

bool outdates_a_route(const model::Step& step) {
  return step.part == Part::Route && !step.held_back && step.action() != model::Action::Create &&
         step.target.type != api::types::pod;
}

/// Deletes our routes again if another run removed their config between our read and our writes.
void close_if_overtaken(const cluster::Session& session, const judge::Resource& resource, const Options& options) {
  const api::Object& exposer = resource.snapshot.exposer();
  const std::optional<api::Metadata> now = session.client.get_metadata(exposer.ref());
  if (!now || now->annotations == exposer.meta.annotations) return;
  const judge::Resource fresh = cluster::observe_again(session, judge::as_stored(resource), options.mode);
  for (const model::Step& step : judge::reconcile(fresh).routes.steps) {
    if (step.action() == model::Action::Delete && !step.held_back && is_about(step, options))
      bookkeeping::apply_step(session, fresh.snapshot.wanted, step);
  }
}

void name_held_back(const Console& console, const model::Plan& whole, const model::Plan& taken) {
  const auto pods = std::ranges::count(whole.steps, Part::Pods, &model::Step::part);
  if (pods > 0)
    console.note(fmt::format("{} must be created or restarted, which `expose` never does; run `{}`",
                             text::count(static_cast<std::size_t>(pods), "pod"), whole.resource.command("rollout")));
  for (const model::Step& step : taken.steps) {
    if (!step.held_back || (step.part == Part::Route && route::rivals_of(step.target.type).empty())) continue;
    console.note(
        step.part == Part::Route && step.action() == model::Action::Delete
            ? fmt::format("{} stays {}; the next run after that deletes it", step.target.brief(), *step.held_back)
            : step.target.brief() + " is held back " + *step.held_back);
  }
}

/// Returns once the server answers, or once it is clear that none will.
void await_server(const cluster::Session& session, const judge::Resource& resource, const Options& options,
                  Duration timeout) {
  constexpr Duration time_to_appear = std::chrono::seconds(15);
  inspect::PodProxy access(session.client);
  watch::ResourceWatcher watcher(session, resource, options.mode);
  const Stopwatch waiting;
  for (std::string announced;; watcher.wait(Duration(250))) {
    const judge::Resource current = watcher.current();
    const judge::Reconciliation reconciliation = judge::reconcile(current);
    const api::Pod* server = reconciliation.serving_pod();
    const bool expected =
        current.snapshot.mode == model::OperatorMode::Present && reconciliation.assessment.should_serve();
    if (server == nullptr && (!expected || waiting.exceeded(time_to_appear))) return;
    if (server != nullptr) {
      const bool needs_ready = std::ranges::any_of(
          reconciliation.endpoints, [](const model::Endpoint& endpoint) { return endpoint.backend.needs_ready; });
      if (server->phase == api::PodPhase::Running && (server->ready || !needs_ready) &&
          reconciliation.workload->serves(access, *server))
        return;
      if (const auto trouble = judge::trouble_of(*server); trouble && trouble->outlasts_hope(waiting.elapsed())) {
        throw Error(
            Fault::Failed, server->ref().str(),
            "the route is in place, and the pod is broken: " + inspect::explain(session.client, *server, *trouble),
            trouble->hint);
      }
    }
    const std::string why = judge::standing_of(reconciliation, {.server_answers = false}).reason;
    if (std::exchange(announced, why) != why) session.console.waiting("waiting for the server to answer: " + why);
    if (waiting.exceeded(timeout))
      throw Error(Fault::Timeout, resource.ref().str(),
                  "the route is in place, and the server did not answer within " + format_duration(timeout),
                  fmt::format("`{}` says why.", resource.ref().command("status")));
  }
}

/// Whether the address waits for a login that only a rollout can turn on, so that waiting here is useless.
bool awaits_rollout(const judge::Reconciliation& reconciliation, const route::Address& address) {
  const model::Endpoint& endpoint =
      *std::ranges::find(reconciliation.endpoints, address.endpoint, &model::Endpoint::name);
  return !address.held_back.empty() &&
         (endpoint.logins.live || endpoint.logins.next.method == model::LoginMethod::None);
}

/// Waits for the server, and takes the steps that were waiting for it. Returns the resource as it is then.
judge::Resource with_server(const cluster::Session& session, judge::Resource resource, const Options& options,
                            Duration timeout) {
  await_server(session, resource, options, timeout);
  resource = cluster::observe_again(session, resource, options.mode);
  const std::vector<model::Step> steps = judge::reconcile(resource).routes.steps;
  for (const model::Step& step : steps) {
    const bool was_awaited = step.action() == model::Action::Create || step.target.type == api::types::pod;
    if (!step.held_back && is_about(step, options) && was_awaited) take_step(session, resource.snapshot.wanted, step);
  }
  return steps.empty() ? resource : cluster::observe_again(session, resource, options.mode);
}

std::vector<ProvenAddress> proven_addresses(const cluster::Session& session, const judge::Resource& resource,
                                            const Options& options, Duration timeout) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  std::vector<ProvenAddress> addresses = addresses_in(reconciliation, options);
  for (ProvenAddress& proven : addresses) {
    if (proven.address.routed) session.console.waiting("calling " + proven.address.url());
    proven = prove(session, reconciliation, proven.address, timeout);
  }
  return addresses;
}

/// Finishes a move to another route or controller, and returns the addresses as they are afterwards.
std::vector<ProvenAddress> finish_moves(const cluster::Session& session, const judge::Reconciliation& first,
                                        const Options& options, Duration timeout, model::Plan& plan) {
  const Duration patience = options.wait ? capped(timeout, time_for_controller) : Duration::zero();
  const judge::Resource resource = follow_through(session, judge::as_stored(*first.resource), options, patience, plan);
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  std::vector<model::Note> news = reconciliation.routes.notes;
  std::erase_if(news, [&](const model::Note& note) { return std::ranges::count(first.routes.notes, note) > 0; });
  view::print_notes(session.console, news);
  return addresses_in(reconciliation, options);
}

}  // namespace

std::vector<ProvenAddress> addresses_in(const judge::Reconciliation& reconciliation, const Options& options) {
  std::vector<ProvenAddress> addresses;
  for (const route::Address& address : reconciliation.routes.addresses) {
    if (concerns(options, address.endpoint)) addresses.push_back({address});
  }
  return addresses;
}

void see_through(const cluster::Session& session, const judge::Reconciliation& reconciliation, const Options& options,
                 Duration timeout, Result& result) {
  const bool has_written =
      std::ranges::any_of(result.plan.steps, [](const model::Step& step) { return !step.held_back; });
  if (has_written) close_if_overtaken(session, *reconciliation.resource, options);
  const bool follows_through = reconciliation.routes.awaits_status && !result.plan.steps.empty();
  if (follows_through) result.addresses = finish_moves(session, reconciliation, options, timeout, result.plan);
  for (ProvenAddress& proven : result.addresses) {
    // A run for the whole cluster need have no right to Secrets, and leaves the token to the rollout.
    if (!proven.address.held_back.empty() && !reconciliation.snapshot().cluster_wide)
      ensure_token(session, reconciliation.snapshot().wanted, proven.address.login);
    proven.address.routed = proven.address.held_back.empty();
  }
  const bool has_gate = std::ranges::any_of(result.addresses, [](const ProvenAddress& one) {
    return one.address.has_external_login && !one.address.by_operator;
  });
  name_held_back(session.console, reconciliation.plan, has_gate ? model::Plan() : result.plan);
  if (!options.wait && !has_gate) return;
  // Until the controller drops the old route, that could answer our call, and it may have had no login.
  if (!follows_through && std::ranges::any_of(result.plan.steps, outdates_a_route))
    await_controller(session, "drop the old route");
  if (std::ranges::all_of(result.addresses,
                          [&](const ProvenAddress& one) { return awaits_rollout(reconciliation, one.address); })) {
    for (ProvenAddress& proven : result.addresses) proven = prove(session, reconciliation, proven.address);
    return;
  }

  judge::Resource resource = *reconciliation.resource;
  resource.file.reset();
  if (options.wait) resource = with_server(session, std::move(resource), options, timeout);
  if (!options.wait && has_written) resource = cluster::observe_again(session, resource, options.mode);
  const Duration patience = options.wait ? capped(timeout, time_for_controller) : 2 * route::controller_lag;
  if (has_gate)
    resource = keep_gates(session, std::move(resource), {options.endpoint, options.mode, patience}, result.plan);
  result.addresses = options.wait ? proven_addresses(session, resource, options, timeout)
                                  : addresses_in(judge::reconcile(resource), options);
}

}  // namespace sparkops::expose
