#include "route/gate.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

constexpr int dead_port = 1;

std::string recorded_proof(const Request& request) {
  const api::Object* service = request.live_service();
  return service == nullptr ? "" : service->meta.annotation(api::keys::login_proof);
}

bool may_drop_a_login(const model::Step& step) {
  const auto is_bookkeeping = [](const model::Change& change) {
    return text::contains(change.field, api::keys::prefix);
  };
  return step.target.type != api::types::service && step.target.type != api::types::pod && !step.closes &&
         (step.action() != model::Action::Update || !std::ranges::all_of(step.changes, is_bookkeeping));
}

/// Makes the step a compare-and-swap, where it is an update of that object.
void write_only_over(const api::Object* live, model::Step& step) {
  auto* update = std::get_if<model::Update>(&step.operation);
  if (update != nullptr && live != nullptr && step.target == live->ref())
    update->resource_version = live->meta.resource_version;
}

}  // namespace

Gate::State recorded_gate_state(const Request& request) {
  const std::string proof = recorded_proof(request);
  if (request.live_route() == nullptr || proof.starts_with("due ")) return Gate::State::Sealed;
  return proof.empty() ? Gate::State::Unproven : Gate::State::Proven;
}

bool lacks_clusters_login(const Request& request, const ResolvedConfig& resolved) {
  return resolved.clusters.external_login &&
         std::ranges::any_of(resolved.clusters.annotations, [&](const auto& annotation) {
           return !annotation.second.empty() && request.live_route()->meta.annotation(annotation.first).empty();
         });
}

GatePlanner::GatePlanner(const Request& request, const ResolvedConfig& resolved, const Draft& draft)
    : request_(request),
      fingerprint_(crypto::sha256_hex(json::dump(draft.route().body)).substr(0, 16)),
      state_(recorded_gate_state(request)) {
  if (state_ == Gate::State::Proven && !recorded_proof(request).ends_with(fingerprint_)) state_ = Gate::State::Unproven;
  if (state_ == Gate::State::Unproven && lacks_clusters_login(request, resolved)) state_ = Gate::State::Sealed;
}

// A change to the route changes the Service first, so a run that has called the earlier route cannot open this one.
void GatePlanner::shape(Json& service) {
  open_ = sealed_ = service;
  open_["metadata"]["annotations"][api::keys::login_proof] = "passed " + fingerprint_;
  sealed_["metadata"]["annotations"][api::keys::login_proof] = "due " + fingerprint_;
  sealed_["spec"]["ports"][0]["targetPort"] = dead_port;
  if (is_sealed()) {
    service = sealed_;
  } else if (const std::string proof = recorded_proof(request_); !proof.empty()) {
    service["metadata"]["annotations"][api::keys::login_proof] = proof;
  }
}

std::optional<model::Step> GatePlanner::step_to(const Json& service, const char* reason) const {
  const api::Object* live = request_.live_service();
  auto step = model::sync_step({api::types::service, service}, live, model::Part::Route);
  if (!step) return step;
  step->reasons = {reason};
  step->endpoint = name_of(request_.endpoint.name);
  write_only_over(live, *step);
  return step;
}

Gate GatePlanner::plan(std::vector<model::Step>& steps) const {
  Gate gate{.state = state_,
            .must_seal_first = state_ == Gate::State::Unproven && std::ranges::any_of(steps, may_drop_a_login)};
  for (model::Step& step : steps) {
    if (gate.must_seal_first) step.held_back = "until a run can reach the route to test its login again";
    // If the route has been sealed since we read it, this write must fail and not open it again.
    if (!is_sealed()) write_only_over(request_.live_service(), step);
    // Another run may have sealed it a moment ago, or open it while we wait.
    if (is_sealed() && request_.live_service() != nullptr && !step.held_back && may_drop_a_login(step)) {
      write_only_over(request_.live_route(), step);
      step.endpoint = name_of(request_.endpoint.name);
      gate.once_sealed.push_back(step);
      step.held_back = "until the controller has closed the route";
    }
  }
  if (auto seal = step_to(sealed_, "it leads nowhere until its login is proven")) gate.seal.push_back(std::move(*seal));
  const bool is_as_wanted = std::ranges::all_of(
      steps, [](const model::Step& step) { return step.action() == model::Action::Delete && step.held_back; });
  if (state_ == Gate::State::Proven || !is_as_wanted) return gate;
  gate.open = step_to(open_, "its login turns strangers away");
  steps.push_back(gate.open.value());
  steps.back().reasons = {"its login is not proven"};
  steps.back().held_back = "until a call shows that strangers are turned away";
  return gate;
}

}  // namespace sparkops::route
