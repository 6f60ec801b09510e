#include <algorithm>

#include "route/allowance.hpp"
#include "route/backend.hpp"
#include "route/gate.hpp"
#include "route/listed.hpp"
#include "route/ownership.hpp"
#include "route/steps.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

using model::Consent;

class EndpointPlanner {
 public:
  /// `recorded` is empty where the annotation kubectl-sparkops/expose cannot be read.
  EndpointPlanner(Request request, const std::optional<RouteConfigs>& recorded, Routes& routes)
      : request_(std::move(request)),
        resolved_(resolve_config(request_.snapshot, request_.endpoint, recorded.value_or(RouteConfigs()))),
        doubt_(recorded ? doubt_about_sources(request_)
                        : Doubt{"the annotation kubectl-sparkops/expose cannot be read", true, true}),
        routes_(routes) {
    request_.route_config = resolved_.route_config;
  }

  void plan() {
    routes_.notes.insert(routes_.notes.end(), resolved_.notes.begin(), resolved_.notes.end());
    describe_operators_ingress(request_, routes_);
    try {
      if (!makes_what_is_asked()) judge_what_stands();
    } catch (const Error& error) {
      const std::string place =
          resolved_.declared && !resolved_.recorded ? request_.endpoint.route.declared_at : name();
      if (!routes_.fault) routes_.fault.emplace(error.fault(), "", place + ": " + error.cause(), error.hint());
      judge_what_stands();
    }
    judge_listed_routes(request_, resolved_, doubt_, routes_, steps_.taken);
    for (model::Step& step : steps_.taken) {
      step.part = model::Part::Route;
      step.endpoint = name();
      routes_.steps.push_back(std::move(step));
    }
  }

 private:
  [[nodiscard]] std::string name() const { return std::string(name_of(request_.endpoint.name)); }

  bool withhold(model::Refusal why) {
    const bool on_purpose = resolved_.route_config.consent == Consent::Withdrawn && !resolved_.route_config.token_login;
    routes_.withheld.try_emplace(request_.endpoint.name, Withheld{std::move(why), on_purpose});
    return false;
  }

  /// False where something is in the way, and the live route is left to be judged as it stands.
  bool makes_what_is_asked() {
    const bool is_enabled = resolved_.route_config.enabled;
    const bool is_operators = !resolved_.recorded && request_.endpoint.route.operator_ingress.suffices;
    if (is_operators || (!is_enabled && (resolved_.recorded || !doubt_.may_ask))) {
      steps_.remove_all_but({}, is_operators ? "the operator's Ingress serves it" : "nothing asks for it any more");
      return true;
    }
    if (!doubt_.cause.empty()) {
      if (request_.existing.empty())
        return withhold({fmt::format("{} gets no route, because {}", name(), doubt_.cause)});
      steps_.leave_as_it_is({doubt_.cause});
      return false;
    }
    validate(request_.route_config, request_.endpoint.name);
    if (request_.route_config.hosts.empty() && !resolved_.declared && !resolved_.recorded) {
      routes_.notes.push_back(model::warning(
          fmt::format("the defaults enable {0} and have no {0}.urlFormat, so there is no route", name())));
      return false;
    }
    const Guard guard = guard_of(request_, resolved_);
    if (guard.lack) return withhold(*guard.lack);
    if (request_.route_config.hosts.empty()) return tolerates_no_host();
    if (const auto refusal = limit_to_allowed(request_, resolved_, routes_.notes)) return withhold(*refusal);
    return plan_route(guard);
  }

  bool tolerates_no_host() {
    const model::Refusal why{fmt::format("the route to {} has no host, and so answers on every host", name()),
                             fmt::format("Run `{} --host HOST`.", request_.command("expose"))};
    if (request_.live_route() == nullptr) return withhold(why);
    routes_.notes.push_back(model::warning(why.cause + ". " + why.hint));
    return false;
  }

  bool plan_route(const Guard& guard) {
    request_.relies_on_login = guard.relies;
    Draft draft = draft_route(request_);
    std::optional<GatePlanner> gate;
    if (request_.route_config.external_login) gate.emplace(request_, resolved_, draft);
    request_.is_sealed = gate && gate->is_sealed();
    if (request_.is_sealed) draft = draft_route(request_);
    stands_ = !guard.must_close && stands_already(request_, draft);
    succession_ = guard.must_close ? std::nullopt : succession_of(request_, draft);
    add_notes(draft.notes, model::Severity::Warning);
    add_notes(doubts_about_backend(request_, draft));
    if (!tolerates_flaws(draft)) return false;
    const auto lack = lack_of_tls(request_, resolved_, guard, draft.addresses);
    if (lack && !(stands_ && draft.addresses.front().tls_is_a_guess)) return withhold(*lack);

    complete(draft, gate);
    routes_.objects.insert(routes_.objects.end(), draft.objects.begin(), draft.objects.end());
    if (!steps_.can_see(draft, stands_)) return false;
    if (guard.must_close) steps_.taken = steps_.closing("the running server has no login");
    const std::optional<bool> routed = steps_.add(draft, guard);
    if (!routed) return false;
    if (guard.lapse) routes_.login_lapses.push_back(*guard.lapse);
    describe(draft.addresses, guard, *routed);
    for (Address& address : draft.addresses) {
      const auto is_it = [&](const model::Manifest& object) {
        return api::ref_of(object.type, object.body) == address.route;
      };
      if (const auto route = std::ranges::find_if(draft.objects, is_it); route != draft.objects.end())
        address.dead_as_planned = dead_backend_in(request_, route->body, draft.objects);
    }
    if (gate && guard.waits_for.empty()) add_gate(gate->plan(steps_.taken), draft.addresses, guard);
    routes_.addresses.insert(routes_.addresses.end(), draft.addresses.begin(), draft.addresses.end());
    // Mere information is printed only while the route changes, and not by every command.
    if (!steps_.taken.empty()) add_notes(draft.notes, model::Severity::Info);
    return true;
  }

  void add_gate(Gate gate, std::vector<Address> addresses, const Guard& guard) {
    if (gate.must_seal_first) describe(addresses = live_addresses(request_), guard, true);
    gate.addresses = std::move(addresses);
    routes_.gates[request_.endpoint.name] = std::move(gate);
  }

  /// Judges a live route that we cannot update. It is still reported, and still closed if it is unsafe.
  void judge_what_stands() {
    steps_.taken.clear();
    const api::Object* live = request_.live_route();
    if (request_.existing.empty()) return;
    model::RouteConfig& standing = request_.route_config;
    if (request_.routed_port()) standing.port = request_.routed_port();
    standing.ingress_spec = live != nullptr ? json::member(live->body, "spec") : Json();
    const Gate::State gate = recorded_gate_state(request_);
    if (doubt_.may_consent && standing.consent == Consent::Unsaid && !selects_by_login(request_)) {
      standing.external_login = standing.external_login || (live != nullptr && gate != Gate::State::Unproven);
      if (!standing.external_login) standing.consent = Consent::Given;
    }
    const Guard guard = guard_of(request_, resolved_);
    request_.relies_on_login = guard.relies;
    request_.is_sealed = standing.external_login && gate == Gate::State::Sealed;
    std::vector<Address> addresses = live != nullptr ? live_addresses(request_) : std::vector<Address>();
    if (const std::string danger = danger_of_standing(guard, addresses); !danger.empty()) {
      steps_.taken = steps_.closing(danger);
      routes_.unread.erase(request_.endpoint.name);
      if (guard.lack) withhold(*guard.lack);
      return;
    }
    if (guard.lapse) routes_.login_lapses.push_back(*guard.lapse);
    if (guard.relies) steps_.keep_to_login();
    stands_ = true;
    describe(addresses, guard, true);
    routes_.addresses.insert(routes_.addresses.end(), addresses.begin(), addresses.end());
    if (standing.external_login && !request_.is_sealed)
      add_gate({.state = gate, .seal = steps_.closing("strangers get in")}, addresses, guard);
  }

  [[nodiscard]] std::string danger_of_standing(const Guard& guard, const std::vector<Address>& addresses) const {
    if (guard.lack) return guard.lack->cause;
    if (guard.must_close) return "the running server has no login";
    if (addresses.empty()) return {};
    if (lacks_clusters_login(request_, resolved_)) return "it lacks the login of the cluster's defaults";
    // A source that we could not read may say that TLS ends in front of the controller.
    const bool is_in_doubt = doubt_.may_consent && resolved_.clusters.tls.empty();
    const auto lack = lack_of_tls(request_, resolved_, guard, addresses);
    return lack && !is_in_doubt && !addresses.front().tls_is_a_guess ? lack->cause : "";
  }

  void add_notes(const std::vector<model::Note>& notes, model::Severity severity = model::Severity::Warning) {
    std::ranges::copy_if(notes, std::back_inserter(routes_.notes),
                         [&](const model::Note& note) { return note.severity == severity; });
  }

  /// An address that is in use is not given up for a flaw, nor does it stop a rollout.
  bool tolerates_flaws(const Draft& draft) {
    const std::optional<model::Refusal> of_backend = flaw_of_backend(request_);
    std::optional<model::Refusal> flaw = of_backend ? of_backend : draft.flaw;
    if (!flaw) return true;
    flaw->hint += fmt::format("{}`{}` needs no route.", flaw->hint.empty() ? "" : " ", request_.command("forward"));
    const bool is_asked_for_by_name = resolved_.recorded || resolved_.declared;
    if (!stands_ && (is_asked_for_by_name || !of_backend)) {
      routes_.refusals.push_back(*flaw);
      return false;
    }
    routes_.notes.push_back(model::warning(
        fmt::format("{}{}. {}", stands_ ? "" : "the defaults are not acted on, because ", flaw->cause, flaw->hint)));
    routes_.flaws[request_.endpoint.name] = *flaw;
    return stands_;
  }

  void complete(Draft& draft, std::optional<GatePlanner>& gate) {
    if (succession_) draft.service_annotations.merge(succession_->kept_annotations);
    const bool has_service = request_.leads_to_our_service() || gate;
    if (has_service) draft.objects.insert(draft.objects.begin(), {api::types::service, our_service(request_, draft)});
    draft.objects.insert(draft.objects.begin(), draft.policies.begin(), draft.policies.end());
    for (model::Manifest& object : draft.objects) mark_as_ours(request_, resolved_, draft.profile, object.body);
    if (gate) gate->shape(draft.objects.at(draft.policies.size()).body);
  }

  void describe(std::vector<Address>& addresses, const Guard& guard, bool routed) const {
    for (Address& address : addresses) {
      address.endpoint = request_.endpoint.name;
      address.login = guard.login;
      address.has_external_login = request_.route_config.external_login;
      address.service = request_.service();
      address.pod_port = request_.port();
      address.pod_speaks_tls = !request_.listener().tls_setting.empty();
      address.is_sealed = request_.is_sealed;
      address.routed = routed && !request_.is_sealed;
      address.is_new = !stands_;
      address.has_predecessor = succession_.has_value();
      address.has_consent = request_.route_config.consent == Consent::Given;
      if (!routed) address.held_back = guard.waits_for;
      if (const api::Object* live = request_.live_route())
        address.dead_as_planned = address.dead_now = dead_backend_in(request_, live->body);
    }
  }

  Request request_;
  ResolvedConfig resolved_;
  Doubt doubt_;
  Routes& routes_;
  bool stands_ = false;
  std::optional<Succession> succession_;
  Steps steps_{request_, succession_, routes_};
};

}  // namespace

Routes plan(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints) {
  Routes routes;
  std::optional<RouteConfigs> recorded;
  try {
    recorded = recorded_configs(snapshot.exposer().meta);
  } catch (const Error& error) {
    routes.fault = error;
  }
  const std::vector<const api::Object*> ours = our_objects(snapshot);
  for (const model::Endpoint& endpoint : endpoints) {
    Request request{.snapshot = snapshot, .endpoint = endpoint, .siblings = endpoints};
    std::ranges::copy_if(ours, std::back_inserter(request.existing), [&](const api::Object* object) {
      return object->meta.label(api::keys::endpoint) == name_of(endpoint.name);
    });
    EndpointPlanner(std::move(request), recorded, routes).plan();
  }
  return routes;
}

}  // namespace sparkops::route
