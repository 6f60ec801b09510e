#include "expose/writing.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/apply.hpp"
#include "sparkops/expose/checks.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/rbac/rights.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::expose {
namespace {

/// The run's own changes to the route configs, laid over those that other runs have made since it read them.
Json rebased(const api::Object& read, const api::Object& wanted, const api::Object& current) {
  const route::RouteConfigs before = route::recorded_configs(read.meta);
  const route::RouteConfigs after = route::recorded_configs(wanted.meta);
  route::RouteConfigs merged = route::recorded_configs(current.meta);
  const auto entry = [](const route::RouteConfigs& route_configs, model::EndpointName endpoint) {
    return route_configs.contains(endpoint) ? std::optional(route_configs.at(endpoint)) : std::nullopt;
  };
  for (const model::EndpointName endpoint : model::routable_endpoints) {
    const auto ours = entry(after, endpoint);
    if (ours == entry(before, endpoint) || ours == entry(merged, endpoint)) continue;
    if (entry(merged, endpoint) != entry(before, endpoint)) {
      throw Error(Fault::Conflict, read.ref().str(),
                  fmt::format("another run changed the route to {} meanwhile", name_of(endpoint)),
                  "Run the command again.");
    }
    ours ? void(merged[endpoint] = *ours) : void(merged.erase(endpoint));
  }
  return route::encode_configs(merged);
}

/// Writes the annotations with a resourceVersion precondition, and retries, since an operator's status writes cause
/// conflicts.
void annotate(const cluster::Session& session, const api::Object& stored, const api::Object& wanted, bool dry_run) {
  constexpr int most_rounds = 10;
  Json patch = judge::metadata_patch(stored.meta, wanted.meta);
  if (patch.is_null()) return;
  for (int round = 1;; ++round) {
    const api::Object current = session.client.get(stored.ref()).value_or(stored);
    if (json::at(patch, "annotations").contains(api::keys::expose))
      patch["annotations"][api::keys::expose] = rebased(stored, wanted, current);
    patch["resourceVersion"] = current.meta.resource_version;
    try {
      bookkeeping::patch_metadata(session.client, stored.ref(), stored.meta.uid, patch, dry_run);
      break;
    } catch (const Error& error) {
      if (error.fault() != Fault::Conflict || round == most_rounds) throw;
    }
  }
  if (!dry_run)
    bookkeeping::report(session, wanted, "WishRecorded", "recorded the route config on " + stored.ref().brief());
}

}  // namespace

bool is_about(const model::Step& step, const Options& options) {
  return !options.endpoint || step.endpoint == name_of(*options.endpoint);
}

void record_step(const model::Step& step, model::Plan& plan) {
  std::erase_if(plan.steps, [&](const model::Step& held) { return held.target == step.target && held.held_back; });
  plan.steps.push_back(step);
}

void await_controller(const cluster::Session& session, std::string_view to) {
  session.console.waiting(fmt::format("giving the controller {} to {}", format_duration(route::controller_lag), to));
  session.runtime().sleep(route::controller_lag);
}

void hold_back_forbidden_support(kube::Client& client, model::Plan& plan) {
  std::vector<kube::Access> rights;
  for (const model::Step& step : plan.steps) {
    if (step.part == model::Part::Support)
      rights.push_back({step.action() == model::Action::Delete ? "delete" : "patch", step.target.type, step.target.ns});
  }
  const std::vector<std::string> lacking = rbac::lacking(client, rights);
  for (model::Step& step : plan.steps) {
    if (step.part == model::Part::Support && !lacking.empty())
      step.held_back = fmt::format("for `{}`, since you may not {}", plan.resource.command("rollout"), lacking.front());
  }
}

void write_all(const cluster::Session& session, const model::Snapshot& snapshot,
               const std::optional<api::Object>& stored_holder, const model::Plan& plan, bool only_check) {
  for (const bool dry_run : {true, false}) {
    if (only_check && !dry_run) return;
    annotate(session, *snapshot.stored, snapshot.wanted, dry_run);
    if (stored_holder) annotate(session, *stored_holder, *snapshot.holder, dry_run);
    const model::Step* last = nullptr;
    for (const model::Step& step : plan.steps) {
      if (step.held_back) continue;
      if (!dry_run && last != nullptr && route::hands_over(*last, step))
        await_controller(session, "take up the new route");
      dry_run ? bookkeeping::apply_step(session, snapshot.wanted, step, true)
              : take_step(session, snapshot.wanted, step);
      if (step.part == model::Part::Route) last = &step;
    }
  }
}

judge::Resource follow_through(const cluster::Session& session, judge::Resource resource, const Options& options,
                               Duration patience, model::Plan& plan) {
  // A move takes at most three rounds: a policy, a route of another kind, and the clean-up. More would mean that a
  // webhook undoes our steps.
  constexpr int most_rounds = 3;
  const Stopwatch waiting;
  bool has_written = false;
  for (int rounds = 0; rounds < most_rounds;) {
    await_controller(session, has_written ? "apply the change" : "take up the new route");
    resource = cluster::observe_again(session, resource, options.mode);
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    has_written = false;
    for (const model::Step& step : reconciliation.routes.steps) {
      if (!is_about(step, options)) continue;
      record_step(step, plan);
      if (!step.held_back) take_step(session, resource.snapshot.wanted, step);
      has_written = has_written || !step.held_back;
    }
    if (has_written) ++rounds;
    if (!has_written && (!reconciliation.routes.awaits_status || waiting.elapsed() >= patience)) break;
  }
  return resource;
}

}  // namespace sparkops::expose
