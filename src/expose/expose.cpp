#include "sparkops/expose/expose.hpp"

#include <algorithm>

#include "expose/aftermath.hpp"
#include "expose/intent.hpp"
#include "expose/writing.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/watch/resource_watcher.hpp"

namespace sparkops::expose {
namespace {

using model::Part;

judge::Resource prepared(const cluster::Session& session, judge::Resource resource, const Options& options) {
  if (!resource.snapshot.stored)
    throw Error(Fault::NotFound, resource.ref().str(), "does not exist yet",
                "Create it first: give the same -f to `kubectl sparkops rollout`.");
  resource = watch::await_operator(session, std::move(resource), options.mode);
  if (resource.file) judge::lay_file_routes_over(resource);
  return resource;
}

void throw_first_about(const Options& options, const api::Ref& resource,
                       const std::map<model::EndpointName, model::Refusal>& refusals) {
  for (const auto& [endpoint, refusal] : refusals) {
    if (concerns(options, endpoint)) model::throw_first(resource, {refusal});
  }
}

/// Takes only the deletions, so that nothing else that is wrong can keep an endpoint open.
Result take_down(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                 const std::optional<api::Object>& stored_holder, const Options& options) {
  throw_first_about(options, reconciliation.plan.resource, reconciliation.routes.unread);
  Result result{.plan = {.resource = reconciliation.plan.resource}, .declared = true};
  std::ranges::copy_if(
      reconciliation.routes.steps, std::back_inserter(result.plan.steps),
      [&](const model::Step& step) { return step.action() == model::Action::Delete && is_about(step, options); });
  write_all(session, reconciliation.snapshot(), stored_holder, result.plan, options.dry_run);
  for (const model::Endpoint& endpoint : reconciliation.endpoints) {
    if (concerns(options, endpoint.name) && !endpoint.route.operator_ingress.name.empty()) {
      result.plan.refusals.push_back(
          {fmt::format("{} is still exposed by ingress/{}, which is {}'s", name_of(endpoint.name),
                       endpoint.route.operator_ingress.name, reconciliation.resource->kind->info().operator_name),
           endpoint.route.operator_ingress.remedy});
    }
  }
  return result;
}

/// Closes a route whose consent was withdrawn. If other flags asked for an address too, that is a refusal.
Result close(const cluster::Session& session, const judge::Reconciliation& reconciliation,
             const std::optional<api::Object>& stored_holder, const Options& options, const model::Refusal& why) {
  Result result = take_down(session, reconciliation, stored_holder, options);
  if (!only_withdraws(options)) {
    result.plan.refusals.push_back({"the route is closed: " + why.cause, why.hint});
  } else if (result.plan.refusals.empty() && !options.dry_run) {
    session.console.note(fmt::format("{} is closed until it has a login, or you pass --allow-unauthenticated again",
                                     name_of(*options.endpoint)));
  }
  return result;
}

/// Adds the withheld routes to the plan. Where flags asked for the route, it throws instead, since nothing else is
/// wanted.
void take_withheld(const judge::Reconciliation& reconciliation, const Options& options, model::Plan& plan) {
  for (const auto& [endpoint, withheld] : reconciliation.routes.withheld) {
    if (!concerns(options, endpoint)) continue;
    if (options.flags && reconciliation.routes.withheld_listed.empty())
      model::throw_first(plan.resource, {withheld.why});
    if (!withheld.on_purpose) plan.withheld.push_back(withheld.why);
  }
}

Result planned(const cluster::Session& session, const judge::Reconciliation& reconciliation, const Intent& intent,
               const Options& options) {
  const api::Ref& resource = reconciliation.plan.resource;
  if (reconciliation.snapshot().wanted.meta.deleting) model::throw_first(resource, reconciliation.plan.refusals);
  Result result{.plan = {.resource = resource},
                .addresses = addresses_in(reconciliation, options),
                .declared = is_declared(reconciliation, options)};
  take_withheld(reconciliation, options, result.plan);
  model::throw_first(resource, reconciliation.routes.refusals);
  if (options.flags) throw_first_about(options, resource, reconciliation.routes.unread);
  if (intent.changes_route) throw_first_about(options, resource, reconciliation.routes.flaws);
  view::print_notes(session.console, reconciliation.routes.notes);
  for (const auto& [endpoint, unread] : reconciliation.routes.unread) session.console.warning(unread.cause);
  check_routes(session, reconciliation);

  // A resource with no route config is untouched.
  const bool mends =
      !result.addresses.empty() && !reconciliation.assessment.clash && reconciliation.snapshot().may_make_pods();
  std::ranges::copy_if(reconciliation.plan.steps, std::back_inserter(result.plan.steps), [&](const model::Step& step) {
    return step.part == Part::Route ? is_about(step, options) : step.part == Part::Support && !step.held_back && mends;
  });
  hold_back_forbidden_support(session.client, result.plan);
  return result;
}

}  // namespace

Result expose(const cluster::Session& session, judge::Resource resource, const Options& options,
              const config::Settings& settings) {
  resource = prepared(session, std::move(resource), options);
  const judge::Resource stored = judge::as_stored(resource);
  const Intent intent = record_route_config(resource, options);
  if (options.flags) cluster::observe_lookups(session.client, resource);
  const auto closings = options.dry_run ? std::vector<model::Step>() : close_unguarded(session, stored, resource);
  const judge::Reconciliation reconciliation = judge::reconcile(resource);

  Result result;
  if (intent.withdraws && reconciliation.routes.withheld.contains(options.endpoint.value())) {
    result = close(session, reconciliation, stored.snapshot.holder, options,
                   reconciliation.routes.withheld.at(*options.endpoint).why);
  } else {
    result = planned(session, reconciliation, intent, options);
    write_all(session, resource.snapshot, stored.snapshot.holder, result.plan, options.dry_run);
    if (!options.dry_run && !result.addresses.empty())
      see_through(session, reconciliation, options, settings.timeout, result);
    for (ProvenAddress& proven : result.addresses) proven.break_at_service(proven.address.dead_as_planned);
  }
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());
  return result;
}

Result unexpose(const cluster::Session& session, judge::Resource resource, const Options& options) {
  resource = judge::as_stored(prepared(session, std::move(resource), options));
  const judge::Resource stored = resource;
  const bool had_token = route::may_want_token_login(resource.snapshot);
  record_removal(resource, options);
  const auto closings = options.dry_run ? std::vector<model::Step>() : close_unguarded(session, stored, resource);
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  Result result = take_down(session, reconciliation, stored.snapshot.holder, options);
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());

  const model::Endpoint& first = reconciliation.main_endpoint();
  const bool token_in_use = first.logins.next.method == model::LoginMethod::Token ||
                            (first.logins.live && first.logins.live->method == model::LoginMethod::Token);
  if (had_token && token_in_use)
    session.console.note("the server keeps its login, and so its Secret, since removing them would take a restart");
  if (had_token && !token_in_use && !options.dry_run && first.logins.offered.generated &&
      !route::wants_token_login(resource.snapshot, reconciliation.endpoints)) {
    remove_token(session, resource.snapshot.wanted, first.logins.offered);
  }
  return result;
}

}  // namespace sparkops::expose
