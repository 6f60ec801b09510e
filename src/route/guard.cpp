#include "route/guard.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

using model::Consent;
using model::LoginMethod;

/// A sidecar protects only the traffic that is sent to its port.
model::Login met_through(const Request& request, const model::Login& login) {
  const bool guards_port =
      login.method == LoginMethod::Sidecar ? login.port == request.port() : request.port() == request.endpoint.port;
  return guards_port ? login : model::Login{};
}

void describe_open_route(const Request& request, const ResolvedConfig& resolved, Guard& guard) {
  const model::Endpoint& endpoint = request.endpoint;
  const std::string_view name = name_of(endpoint.name);
  const model::Login present = endpoint.live_login.value_or(endpoint.next_login);
  if (guard.login.method != LoginMethod::None || resolved.route_config.consent == Consent::Given) return;
  const bool is_ui = endpoint.name == model::EndpointName::Ui;
  // Format 1 saw no sidecar in front of the UI, so such a route may be in use.
  const bool is_in_use = is_ui && !request.existing.empty();
  if (present.method == LoginMethod::Sidecar && !resolved.recorded && !resolved.declared && !is_in_use) {
    guard.skipped = true;
    guard.notes.push_back(model::warning(
        fmt::format("the defaults would expose {} around its login sidecar \"{}\", so they do not; run: {} --port {}",
                    name, present.sidecar, request.command("expose"), present.port)));
  } else if (traits_of(endpoint.name).runs_code) {
    guard.notes.push_back(
        model::warning(fmt::format("{} has no login: whoever reaches its address can run code in the cluster", name)));
  } else if (is_ui && !endpoint.has_own_login) {
    guard.notes.push_back(model::warning(
        fmt::format("ui has no login: whoever reaches its address can read the settings and kill jobs; {}",
                    present.method == LoginMethod::Sidecar
                        ? fmt::format("--port {} goes through the login sidecar \"{}\"", present.port, present.sidecar)
                        : "put a login in front of it, or say with --allow-unauthenticated that this is meant")));
  }
}

Guard trust_a_guess(const Request& request) {
  return {.trusts_a_guess = true,
          .notes = {model::warning(fmt::format(
              "the route to {} relies on the container \"{}\" as its login, and nothing in the spec shows that it is "
              "one; if it is not, run `{}`, and otherwise `{} --allow-unauthenticated`",
              name_of(request.endpoint.name), request.listener().sidecar, request.command("unexpose"),
              request.command("expose")))}};
}

}  // namespace

Guard guard_of(const Request& request, const ResolvedConfig& resolved) {
  const model::Endpoint& endpoint = request.endpoint;
  const model::RouteConfig& route_config = resolved.route_config;
  const std::string_view name = name_of(endpoint.name);
  const model::Login next = met_through(request, endpoint.next_login);
  const bool lacks_consent =
      resolved.recorded && traits_of(endpoint.name).runs_code && route_config.consent != Consent::Given;
  Guard guard{.relies = route_config.token_login || lacks_consent || route_config.consent == Consent::Withdrawn,
              .login = endpoint.live_login ? met_through(request, *endpoint.live_login) : next};
  if (!guard.relies) {
    describe_open_route(request, resolved, guard);
    return guard;
  }
  if (guard.login.method == LoginMethod::None && !route_config.token_login && route_config.consent == Consent::Unsaid &&
      request.listener().resembles_login && request.routed_port() == request.port())
    return trust_a_guess(request);

  const bool will_be_added = route_config.token_login && endpoint.no_token_because.empty();
  // A webhook's sidecar is in no spec. Our Service aims at its port, so a pod without it gets no traffic.
  const bool injected = guard.login.method == LoginMethod::Sidecar;
  if (next.method == LoginMethod::None && !will_be_added && !injected) {
    const bool was_closed = route_config.consent == Consent::Withdrawn && guard.login.method == LoginMethod::None;
    if (!request.existing.empty() && !was_closed) {
      guard.lapse = {fmt::format("the route to {} relies on a login, and a pod made from this spec has none", name),
                     fmt::format("Put the login back, or run `{}` first.", request.command("unexpose"))};
    } else {
      guard.skipped = true;
      guard.notes.push_back(model::warning(
          fmt::format("{} is not exposed, because its route needs a login{}", name,
                      route_config.token_login ? ", and " + endpoint.no_token_because : " and the spec has none")));
    }
  }
  guard.must_close =
      guard.login.method == LoginMethod::None && (endpoint.live_login || route_config.consent == Consent::Withdrawn);
  if (guard.must_close) {
    guard.waits_for = "a rollout turns the login on";
    guard.login = next.method == LoginMethod::None ? endpoint.offered_login : next;
  } else if (!endpoint.live_login) {
    guard.waits_for = "a server with the login runs";
  }
  return guard;
}

bool wants_token_login(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints) {
  const RouteConfigs recorded = recorded_configs(snapshot.exposer().meta);
  return std::ranges::any_of(endpoints, [&](const model::Endpoint& endpoint) {
    if (endpoint.next_login.method == model::LoginMethod::Token || !endpoint.no_token_because.empty()) return false;
    const auto resolved = resolve_config(snapshot, endpoint, recorded);
    return resolved && resolved->route_config.enabled && resolved->route_config.token_login;
  });
}

bool may_want_token_login(const model::Snapshot& snapshot) {
  return text::contains(snapshot.exposer().meta.annotation(api::keys::expose), "token") ||
         std::ranges::any_of(snapshot.related->defaults.values,
                             [](const auto& entry) { return entry.first.ends_with(".auth"); });
}

}  // namespace sparkops::route
