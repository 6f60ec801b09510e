#include "route/guard.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

using model::Consent;
using model::LoginMethod;

/// A sidecar protects only the traffic that is sent to its port, and does not stand for a token that was asked for.
model::Login met_through(const Request& request, const model::Login& login) {
  const bool guards_port = login.method == LoginMethod::Sidecar
                               ? login.port == request.port() && !request.route_config.token_login
                               : request.port() == request.endpoint.port;
  return guards_port ? login : model::Login{};
}

/// The two commands that would let the route be made: with a login, or with consent.
std::string ways_to_release(const Request& request, const model::Login& present) {
  const model::RouteConfig& route_config = request.route_config;
  const std::string command = request.command("expose") + (route_config.hosts.empty() ? " --host HOST" : "");
  const bool has_tls = !route_config.tls.empty() || !route_config.gateway.empty() || route_config.tls_in_front == true;
  std::string login = "--auth external";
  if (request.endpoint.logins.no_token_because.empty())
    login = has_tls ? "--auth token" : "--auth token --tls-secret SECRET";
  if (present.method == LoginMethod::Sidecar) login = fmt::format("--port {}", present.port);
  return fmt::format("Give it a login with `{0} {1}`, or let anyone in with `{0} --allow-unauthenticated`.", command,
                     login);
}

model::Refusal lack_of_login(const Request& request) {
  const model::Endpoint& endpoint = request.endpoint;
  const std::string_view name = name_of(endpoint.name);
  if (request.route_config.token_login) {
    return {request.port() == endpoint.port
                ? fmt::format("{} needs a token login, and {}", name, endpoint.logins.no_token_because)
                : fmt::format("the token guards port {}, and the route to {} names another", endpoint.port, name),
            fmt::format("`{}` needs no route.", request.command("forward"))};
  }
  const model::Login present = endpoint.logins.live.value_or(endpoint.logins.next);
  const std::string& danger = traits_of(endpoint.name).danger;
  std::string cause =
      fmt::format("{} has no login{}", name, danger.empty() ? "" : ", so whoever reaches it can " + danger);
  if (present.method == LoginMethod::Sidecar) {
    cause = fmt::format("port {} has no login, and would bypass the login sidecar \"{}\" on port {}", request.port(),
                        present.sidecar, present.port);
  } else if (const std::string& sidecar = request.listener().sidecar; !sidecar.empty()) {
    cause = fmt::format("nothing in the spec shows that the container \"{}\" on port {} is a login for {}", sidecar,
                        request.port(), name);
  }
  return {std::move(cause), ways_to_release(request, present)};
}

std::optional<model::Refusal> foreign_backend(const Request& request) {
  for (const Backend& backend : backends_of(request.route_config.ingress_spec)) {
    if (backend.name == request.name() || backend.name == request.name() + "-wait") continue;
    return model::Refusal{
        fmt::format("the route to {} relies on a login, and its backend {} may lead to a pod with none",
                    name_of(request.endpoint.name), backend.name),
        "Remove the backend. The route then gets a Service that selects only pods with the login."};
  }
  return std::nullopt;
}

/// Refuses a route to another endpoint's port, which would bypass that endpoint's need for a login or consent.
std::optional<model::Refusal> other_endpoint_at_port(const Request& request) {
  for (const model::Endpoint& other : request.siblings) {
    if (other.name == request.endpoint.name || other.routed_port() != request.port() ||
        traits_of(other.name).danger.empty())
      continue;
    return model::Refusal{fmt::format("the route to {} names port {}, which is {}'s", name_of(request.endpoint.name),
                                      request.port(), name_of(other.name)),
                          fmt::format("Expose {} by its own name.", name_of(other.name))};
  }
  return std::nullopt;
}

bool has_clusters_tls(const Request& request, const model::RouteConfig& clusters) {
  if (clusters.gateway.empty()) return !clusters.tls.empty() || clusters.tls_in_front == true;
  Request clusters_own = request;
  clusters_own.route_config = clusters;
  return draft_route(clusters_own).addresses.front().tls;
}

}  // namespace

Guard guard_of(const Request& request, const ResolvedConfig& resolved) {
  const model::Endpoint& endpoint = request.endpoint;
  const model::RouteConfig& route_config = request.route_config;
  if (auto other = other_endpoint_at_port(request)) return {.lack = std::move(other)};
  const bool needs_login = route_config.consent == Consent::Withdrawn ||
                           (route_config.consent == Consent::Unsaid && !traits_of(endpoint.name).danger.empty());
  const model::Login next = met_through(request, endpoint.logins.next);
  Guard guard{.relies = route_config.token_login || (needs_login && !route_config.external_login),
              .login = endpoint.logins.live ? met_through(request, *endpoint.logins.live) : next};
  const bool has_login = guard.login.method != LoginMethod::None;
  if (!guard.relies) {
    const bool bypasses_sidecar =
        !has_login && endpoint.logins.live.value_or(endpoint.logins.next).method == LoginMethod::Sidecar;
    if (bypasses_sidecar && !resolved.recorded && !resolved.declared) guard.lack = lack_of_login(request);
    return guard;
  }

  const bool will_be_added =
      route_config.token_login && endpoint.logins.no_token_because.empty() && request.port() == endpoint.port;
  // A login sidecar that a webhook injects is in no spec, so the next pod is assumed to get it too.
  if (next.method == LoginMethod::None && !will_be_added && guard.login.method != LoginMethod::Sidecar) {
    const bool is_safe_for_now = has_login || (!endpoint.logins.live && selects_by_login(request));
    if (!is_safe_for_now || request.live_route() == nullptr) return {.relies = true, .lack = lack_of_login(request)};
    guard.lapse = {fmt::format("the route to {} relies on a login, and a pod made from this spec has none",
                               name_of(endpoint.name)),
                   fmt::format("Put the login back, or run `{}` first.", request.command("unexpose"))};
  }
  guard.lack = foreign_backend(request);
  guard.must_close = endpoint.logins.live && !has_login;
  if (!has_login) guard.login = next.method == LoginMethod::None && will_be_added ? endpoint.logins.offered : next;
  if (guard.must_close) guard.waits_for = "a rollout turns the login on";
  if (!endpoint.logins.live) guard.waits_for = "a server with the login runs";
  return guard;
}

std::optional<model::Refusal> lack_of_tls(const Request& request, const ResolvedConfig& resolved, const Guard& guard,
                                          const std::vector<Address>& addresses) {
  if (std::ranges::all_of(addresses, &Address::tls)) return std::nullopt;
  const std::string_view name = name_of(request.endpoint.name);
  const std::string remedy = fmt::format(
      "Run `{} {}`", request.command("expose"),
      addresses.front().gateway.empty() ? "--tls-secret SECRET" : "--gateway NAMESPACE/NAME/HTTPS-LISTENER");
  if (has_clusters_tls(request, resolved.clusters))
    return model::Refusal{fmt::format("the cluster's defaults demand TLS, and the route to {} has none", name),
                          remedy + "."};
  if (guard.login.method != LoginMethod::Token) return std::nullopt;
  return model::Refusal{fmt::format("the route to {} has no TLS, so its token would travel in the clear", name),
                        fmt::format("{}, or `{} --tls-in-front` where something before the controller ends TLS.",
                                    remedy, request.command("expose"))};
}

std::string login_label(int port) {
  return api::keys::login_on + std::to_string(port);
}

bool selects_by_login(const Request& request) {
  const api::Object* service = request.live_service();
  return service != nullptr && json::at(service->body, "spec.selector").contains(login_label(request.port()));
}

std::vector<model::Step> vouch_for_servers(const Request& request) {
  const std::string label = login_label(request.port());
  std::vector<model::Step> steps;
  for (const model::Server& server : request.endpoint.logins.servers) {
    const bool has_login = met_through(request, server.login).method != LoginMethod::None;
    if (has_login == server.labels.contains(label)) continue;
    const Json mark = has_login ? Json("true") : Json();
    steps.push_back(model::patch_step(
        server.pod, server.uid, {{"metadata", {{"labels", {{label, mark}}}}}},
        model::change(json::child_path("metadata.labels", label), has_login ? Json() : Json("true"), mark),
        has_login ? "it has the login, so its route may lead to it" : "it has no login"));
  }
  return steps;
}

bool wants_token_login(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints) {
  const RouteConfigs recorded = recorded_configs(snapshot.exposer().meta);
  return std::ranges::any_of(endpoints, [&](const model::Endpoint& endpoint) {
    if (endpoint.logins.next.method == model::LoginMethod::Token || !endpoint.logins.no_token_because.empty())
      return false;
    const model::RouteConfig route_config = resolve_config(snapshot, endpoint, recorded).route_config;
    return route_config.enabled && route_config.token_login;
  });
}

bool may_want_token_login(const model::Snapshot& snapshot) {
  const auto names_token = [](const auto& entry) {
    return (entry.first == api::keys::expose || entry.first.ends_with(".auth")) &&
           text::contains(entry.second, "token");
  };
  const model::Defaults& defaults = snapshot.related->defaults;
  return std::ranges::any_of(snapshot.exposer().meta.annotations, names_token) ||
         std::ranges::any_of(defaults.cluster.values, names_token) ||
         std::ranges::any_of(defaults.local.values, names_token);
}

}  // namespace sparkops::route
