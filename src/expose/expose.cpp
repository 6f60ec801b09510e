#include "sparkops/expose/expose.hpp"

#include <algorithm>

#include "expose/aftermath.hpp"
#include "expose/intent.hpp"
#include "expose/writing.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/expose/guarding.hpp"
#include "sparkops/expose/token.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::expose {
namespace {

using model::Part;

judge::Subject prepared(const cluster::Session& session, judge::Subject subject, const Options& options) {
  if (!subject.snapshot.stored)
    throw Error(Fault::NotFound, subject.ref().str(), "does not exist yet",
                "Create it first: give the same -f to `kubectl sparkops rollout`.");
  subject = cluster::await_operator(session, std::move(subject), options.mode);
  if (subject.file) judge::lay_file_routes_over(subject);
  return subject;
}

void throw_first_about(const Options& options, const api::Ref& resource,
                       const std::map<model::EndpointName, model::Refusal>& refusals) {
  for (const auto& [endpoint, refusal] : refusals) {
    if (concerns(options, endpoint)) bookkeeping::throw_first(resource, {refusal});
  }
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

}  // namespace

Result expose(const cluster::Session& session, judge::Subject subject, const Options& options,
              const cluster::Settings& settings) {
  subject = prepared(session, std::move(subject), options);
  const judge::Subject stored = judge::as_stored(subject);
  const Intent intent = record_route_config(subject, options);
  if (options.flags) cluster::observe_lookups(session.client, subject);
  const auto closings = options.dry_run ? std::vector<model::Step>() : close_unguarded(session, stored, subject);
  const judge::Reconciliation pass = judge::reconcile(subject);

  Result result;
  if (intent.withdraws && pass.routes.withheld.contains(options.endpoint.value())) {
    result = close(session, pass, stored.snapshot.holder, options, pass.routes.withheld.at(*options.endpoint).why);
  } else {
    result = planned(session, pass, intent, options);
    write_all(session, subject.snapshot, stored.snapshot.holder, result.plan, options.dry_run);
    if (!options.dry_run && !result.addresses.empty()) see_through(session, pass, options, settings.timeout, result);
    for (ProvenAddress& proven : result.addresses) proven.break_at_service(proven.address.dead_as_planned);
  }
  result.plan.steps.insert(result.plan.steps.begin(), closings.begin(), closings.end());
  return result;
}

Result unexpose(const cluster::Session& session, judge::Subject subject, const Options& options) {
  subject = judge::as_stored(prepared(session, std::move(subject), options));
  const judge::Subject stored = subject;
  const bool had_token = route::may_want_token_login(subject.snapshot);
  record_removal(subject, options);
  const auto closings = options.dry_run ? std::vector<model::Step>() : close_unguarded(session, stored, subject);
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
