#include <algorithm>

#include "route/backend.hpp"
#include "route/ownership.hpp"
#include "route/steps.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

class EndpointPlanner {
 public:
  EndpointPlanner(Request request, Routes& routes) : request_(std::move(request)), routes_(routes) {}

  void plan(const std::optional<ResolvedConfig>& resolved) {
    const bool is_closed =
        resolved && resolved->recorded &&
        (!resolved->route_config.enabled || resolved->route_config.consent == model::Consent::Withdrawn);
    const bool is_operators = resolved && !resolved->recorded && request_.endpoint.operator_ingress_suffices;
    describe_operators_ingress(request_, routes_);
    // What the user has closed is deleted whatever else is unread.
    if (!is_closed && has_unread_source()) return;
    if (!resolved || !resolved->route_config.enabled || is_operators)
      return steps_.remove_all_but({},
                                   is_operators ? "the operator's Ingress serves it" : "nothing asks for it any more");

    request_.route_config = resolved->route_config;
    validate(request_.route_config, request_.endpoint.name);
    const Guard guard = guard_of(request_, *resolved);
    add_notes(guard.notes);
    if (guard.lapse) routes_.login_lapses.push_back(*guard.lapse);
    if (guard.skipped || guard.must_close) steps_.remove_all_but({}, "the running server has no login");
    if (guard.skipped || !has_host(*resolved) || (is_closed && has_unread_source())) return;
    plan_route(*resolved, guard);
  }

 private:
  void plan_route(const ResolvedConfig& resolved, const Guard& guard) {
    Draft draft = request_.route_config.gateway.empty() ? draft_ingress(request_) : draft_gateway_route(request_);
    stands_ = !guard.must_close && stands_already(request_, draft);
    succession_ = guard.must_close ? std::nullopt : succession_of(request_, draft);
    add_notes(draft.notes, model::Severity::Warning);
    add_notes(doubts_about_backend(request_, draft));
    if (!tolerates_flaws(draft, resolved)) return;
    complete(draft, resolved, guard);
    routes_.objects.insert(routes_.objects.end(), draft.objects.begin(), draft.objects.end());
    if (!steps_.can_see(draft, stands_)) return;
    const std::size_t others_steps = routes_.steps.size();
    if (const auto routed = steps_.add(draft, guard)) add_addresses(draft, guard, *routed);
    // What is only worth knowing is said while the route changes, and not by every command.
    if (routes_.steps.size() > others_steps) add_notes(draft.notes, model::Severity::Info);
  }

  void add_notes(const std::vector<model::Note>& notes, model::Severity severity = model::Severity::Warning) {
    std::ranges::copy_if(notes, std::back_inserter(routes_.notes),
                         [&](const model::Note& note) { return note.severity == severity; });
  }

  bool has_unread_source() {
    const std::optional<model::Refusal> why = unread_source(request_);
    if (why) steps_.leave_as_it_is(*why);
    return why.has_value();
  }

  bool has_host(const ResolvedConfig& resolved) {
    if (!request_.route_config.hosts.empty()) return true;
    const std::string_view name = name_of(request_.endpoint.name);
    if (!resolved.declared && !resolved.recorded) {
      routes_.notes.push_back(
          model::warning(fmt::format("the defaults enable {0} and have no {0}.urlFormat, so there is no route", name)));
      return false;
    }
    routes_.notes.push_back(
        model::warning(fmt::format("the route to {} has no host, so it answers on every host", name)));
    return true;
  }

  /// An address that is in use is not given up for a flaw, nor does it stop a rollout.
  bool tolerates_flaws(const Draft& draft, const ResolvedConfig& resolved) {
    const std::optional<model::Refusal> of_backend = flaw_of_backend(request_);
    std::optional<model::Refusal> flaw = of_backend ? of_backend : draft.flaw;
    if (!flaw) return true;
    flaw->hint += fmt::format("{}`{}` needs no route.", flaw->hint.empty() ? "" : " ", request_.command("forward"));
    const bool is_asked_for_by_name = resolved.recorded || resolved.declared;
    if (!stands_ && (is_asked_for_by_name || !of_backend)) {
      routes_.refusals.push_back(*flaw);
      return false;
    }
    routes_.notes.push_back(model::warning(
        fmt::format("{}{}. {}", stands_ ? "" : "the defaults are not acted on, because ", flaw->cause, flaw->hint)));
    routes_.flaws[request_.endpoint.name] = *flaw;
    return stands_;
  }

  void complete(Draft& draft, const ResolvedConfig& resolved, const Guard& guard) {
    const model::Endpoint& endpoint = request_.endpoint;
    if (succession_) draft.service_annotations.merge(succession_->kept_annotations);
    if (endpoint.lasting_service.empty())
      draft.objects.insert(draft.objects.begin(), {api::types::service, our_service(request_, draft, guard)});
    draft.objects.insert(draft.objects.begin(), draft.policies.begin(), draft.policies.end());
    for (model::Manifest& object : draft.objects) mark_as_ours(request_, resolved, draft.profile, object.body);
  }

  void add_addresses(Draft& draft, const Guard& guard, bool routed) {
    for (Address& address : draft.addresses) {
      address.endpoint = request_.endpoint.name;
      address.login = guard.login;
      address.service = request_.service();
      address.pod_port = request_.port();
      address.pod_speaks_tls = !request_.listener().tls_setting.empty();
      address.routed = routed;
      address.is_new = !stands_;
      address.has_predecessor = succession_.has_value();
      address.open_on_purpose = request_.route_config.consent == model::Consent::Given || guard.trusts_a_guess;
      if (!routed) address.held_back = guard.waits_for;
      if (guard.login.method == model::LoginMethod::Token && !address.tls) {
        routes_.notes.push_back(
            model::warning(address.endpoint == model::EndpointName::Connect
                               ? "PySpark sends a token only over TLS, and this route has none; add --tls-secret"
                               : fmt::format("the route to {} has no TLS, so the token travels in the clear",
                                             name_of(address.endpoint))));
      }
      routes_.addresses.push_back(std::move(address));
    }
  }

  Request request_;
  Routes& routes_;
  bool stands_ = false;
  std::optional<Succession> succession_;
  Steps steps_{request_, succession_, routes_};
};

}  // namespace

Routes plan(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints, Outlook outlook) {
  Routes routes;
  const RouteConfigs recorded = recorded_configs(snapshot.exposer().meta);
  const std::vector<const api::Object*> ours = our_objects(snapshot);
  for (const model::Endpoint& endpoint : endpoints) {
    Request request{.snapshot = snapshot, .endpoint = endpoint, .outlook = outlook};
    std::ranges::copy_if(ours, std::back_inserter(request.existing), [&](const api::Object* object) {
      return object->meta.label(api::keys::endpoint) == name_of(endpoint.name);
    });
    try {
      EndpointPlanner(std::move(request), routes).plan(resolve_config(snapshot, endpoint, recorded));
    } catch (const Error& error) {
      const bool from_spec = endpoint.declared && !recorded.contains(endpoint.name);
      throw Error(error.fault(), "",
                  (from_spec ? endpoint.declared_at : std::string(name_of(endpoint.name))) + ": " + error.cause(),
                  error.hint());
    }
  }
  return routes;
}

}  // namespace sparkops::route
