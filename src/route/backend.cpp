#include "route/backend.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

/// The operator's Service is not ours to annotate.
void doubt_lasting_service(const Request& request, const Draft& draft, std::vector<model::Note>& notes) {
  std::vector<std::string> lacking;
  for (const auto& [key, value] : draft.service_annotations) {
    if (request.service_annotation(key).empty()) lacking.push_back(key + ": " + value);
  }
  if (!lacking.empty()) {
    notes.push_back(model::warning(
        fmt::format("the route leads to the operator's service/{}, which needs annotations that only its resource can "
                    "give it: {}",
                    request.service(), text::join(lacking))));
  } else if (traits_of(request.endpoint.name).grpc || !request.route_config.gateway.empty()) {
    notes.push_back(
        model::warning(fmt::format("the route leads to the operator's service/{}, whose appProtocol the plugin does "
                                   "not set; the controller may not accept it",
                                   request.service())));
  }
}

}  // namespace

std::optional<model::Refusal> flaw_of_backend(const Request& request) {
  const model::Endpoint& endpoint = request.endpoint;
  const std::string_view name = name_of(endpoint.name);
  if (endpoint.port_guess.is_blind && !request.route_config.port) {
    return model::Refusal{fmt::format("{} would be routed to port {}, which is a guess: {}", name, request.port(),
                                      endpoint.port_guess.why),
                          "Give it with --port."};
  }
  std::optional<model::Refusal> flaw = request.listener().unreachable;
  if (!flaw && endpoint.backend.lasting_service && !request.relies_on_login)
    flaw = endpoint.backend.lasting_service->never_made;
  if (!flaw) return flaw;
  flaw->cause = fmt::format("no route can lead to {} on port {}: {}", name, request.port(), flaw->cause);
  const model::Login login = endpoint.logins.live.value_or(endpoint.logins.next);
  if (login.method == model::LoginMethod::Sidecar && login.port != request.port())
    flaw->hint = fmt::format("Add --port {}, to go through the login sidecar \"{}\".", login.port, login.sidecar);
  return flaw;
}

std::string dead_backend_in(const Request& request, const Json& route, const std::vector<model::Manifest>& coming) {
  const model::RelatedObjects& related = *request.snapshot.related;
  const auto& lasting = request.endpoint.backend.lasting_service;
  for (const Backend& backend : backends_of(json::member(route, "spec"))) {
    if (!backend.is_service_port) continue;
    const api::Ref ref{api::types::service, request.ns(), backend.name};
    const auto is_it = [&](const model::Manifest& object) { return api::ref_of(object.type, object.body) == ref; };
    if (std::ranges::any_of(coming, is_it)) continue;
    const api::Object* live = related.find(ref.type, ref.name);
    // An operator's Service may be on its way until there is a server.
    const bool is_due = lasting ? lasting->is_due : !request.endpoint.logins.servers.empty();
    if (live == nullptr && is_due && related.visibility(ref.type) == model::Visibility::Listed)
      return fmt::format("its route leads to {}, which does not exist", ref.brief());
    // A sealed route leads to a dead port of ours on purpose.
    if (live == nullptr || live == request.live_service() || json::text(live->body, "spec.type") == "ExternalName")
      continue;
    const auto has_it = [&](const Json& port) {
      return json::member(port, backend.port.is_string() ? "name" : "port") == backend.port;
    };
    if (std::ranges::none_of(json::list(live->body, "spec.ports"), has_it))
      return fmt::format("its route leads to port {} of {}, which has no such port", json::display(backend.port),
                         ref.brief());
  }
  return {};
}

std::vector<model::Note> doubts_about_backend(const Request& request, const Draft& draft) {
  const model::Endpoint& endpoint = request.endpoint;
  const model::Listener& listener = request.listener();
  std::vector<model::Note> notes;
  if (!endpoint.port_guess.why.empty() && !endpoint.port_guess.is_blind && !request.route_config.port) {
    notes.push_back(model::warning(fmt::format("{} is routed to port {}, which is a guess: {}. Give it with --port",
                                               name_of(endpoint.name), request.port(), endpoint.port_guess.why)));
  }
  if (listener.is_named_for_tls && listener.tls_setting.empty()) {
    notes.push_back(model::warning(
        fmt::format("port {} of the container {} is named as one with TLS, and no setting of it says so; the route "
                    "speaks no TLS to it, unless a probe of that port has the scheme HTTPS",
                    request.port(), listener.sidecar)));
  }
  if (!request.leads_to_our_service()) doubt_lasting_service(request, draft, notes);
  return notes;
}

Json our_service(const Request& request, const Draft& draft) {
  const model::Endpoint& endpoint = request.endpoint;
  Json port = {{"name", name_of(endpoint.name)},
               {"port", request.port()},
               {"targetPort", request.port()},
               {"appProtocol", traits_of(endpoint.name).grpc ? "kubernetes.io/h2c" : "http"}};
  if (!draft.app_protocol.empty()) port["appProtocol"] = draft.app_protocol;
  StringMap selector = endpoint.backend.detour;
  selector.insert(endpoint.backend.selector.begin(), endpoint.backend.selector.end());
  // The selector of the operator's Service says which of two clusters is in use.
  const std::string lasting_name = endpoint.backend.lasting_service ? endpoint.backend.lasting_service->name : "";
  if (const api::Object* lasting = request.snapshot.related->find(api::types::service, lasting_name))
    selector = json::string_map(lasting->body, "spec.selector");
  // A name that is too long for a label matches no pod anyway, but the Service must still be valid.
  for (auto& [key, value] : selector) value = value.size() > api::longest_label_value ? api::fitted_name(value) : value;
  if (request.relies_on_login) selector[login_label(request.port())] = "true";

  Json service = api::new_manifest({api::types::service, request.ns(), request.name()});
  service["metadata"]["annotations"] = draft.service_annotations;
  service["spec"] = {{"selector", selector}, {"ports", Json::array({port})}};
  // The operators' own probes report a new server up to 10 s late.
  if (!endpoint.backend.needs_ready) service["spec"]["publishNotReadyAddresses"] = true;
  return service;
}

}  // namespace sparkops::route
