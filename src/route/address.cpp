#include <algorithm>

#include "route/backend.hpp"
#include "route/draft.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {

std::string Address::url() const {
  const std::string name = host.empty() ? "*" : host;
  if (endpoint == model::EndpointName::Connect)
    return fmt::format("sc://{}:{}{}", name, port, tls ? "/;use_ssl=true" : "");
  if (endpoint == model::EndpointName::Client) return fmt::format("ray://{}:{}", name, port);
  if (endpoint == model::EndpointName::Thrift)
    return fmt::format("jdbc:hive2://{}:{}/{}", name, port,
                       path.empty() ? ""
                                    : ";transportMode=http;httpPath=" +
                                          text::replace_all(text::url_encode(path.substr(1)), "%2F", "/"));
  const std::string authority = port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
  return fmt::format("{}://{}{}{}", tls ? "https" : "http", authority, path,
                     path.empty() ? "" : "/" + traits_of(endpoint).landing.value_or(""));
}

std::string_view Address::login_name() const {
  return has_external_login && login.method == model::LoginMethod::None ? "external" : name_of(login.method);
}

std::vector<Address> addresses_of_ingress(const Json& ingress, const std::string& plain_path) {
  std::vector<Address> addresses;
  const std::vector<model::TlsEntry> tls = model::decode_tls(json::at(ingress, "spec.tls"));
  Json::array_t rules = json::list(ingress, "spec.rules");
  if (rules.empty()) rules.emplace_back();
  for (const Json& rule : rules) {
    Address& address = addresses.emplace_back(Address{
        .host = json::text(rule, "host"), .path = plain_path, .route = api::ref_of(api::types::ingress, ingress)});
    if (plain_path.empty() && !json::list(rule, "http.paths").empty()) {
      address.path = json::text(json::list(rule, "http.paths").front(), "path");
      while (address.path.ends_with('/') || !is_plain_path(address.path)) address.path.pop_back();
    }
    for (const model::TlsEntry& entry : tls) {
      if (!entry.hosts.empty() && std::ranges::none_of(entry.hosts, [&](const std::string& pattern) {
            return covers_host(pattern, address.host);
          }))
        continue;
      address.tls = true;
      address.port = 443;
      address.certificate = {api::types::secret, address.route.ns, entry.secret};
    }
  }
  return addresses;
}

void describe_operators_ingress(const Request& request, Routes& routes) {
  const model::Endpoint& endpoint = request.endpoint;
  const api::Object* ingress =
      request.snapshot.related->find(api::types::ingress, endpoint.route.operator_ingress.name);
  if (ingress == nullptr) return;
  for (Address address : addresses_of_ingress(ingress->body, "")) {
    const std::string resource = "the operator's " + ingress->ref().brief();
    if (address.host.empty())
      routes.notes.push_back(model::warning(resource + " has no host, so it answers on every host"));
    if (!address.path.empty() &&
        !text::contains_any(json::dump(ingress->meta.annotations), {"rewrite", "middlewares", "strip"})) {
      routes.notes.push_back(
          model::warning(fmt::format("{} does not strip {}, so it answers 404", resource, address.path)));
    }
    address.endpoint = endpoint.name;
    address.login = endpoint.logins.live.value_or(endpoint.logins.next);
    if (address.login.method == model::LoginMethod::Sidecar) address.login = {};
    address.has_consent = request.route_config.consent == model::Consent::Given;
    address.has_external_login = request.route_config.external_login;
    if (address.login_name() == "none" && !address.has_consent) {
      routes.notes.push_back(model::warning(fmt::format("{} has no login, and the plugin cannot close it. {}", resource,
                                                        endpoint.route.operator_ingress.remedy)));
    }
    address.pod_port = endpoint.port;
    address.dead_as_planned = address.dead_now = dead_backend_in(request, ingress->body);
    address.routed = address.by_operator = true;
    routes.addresses.push_back(std::move(address));
  }
}

}  // namespace sparkops::route
