#include "route/guard.hpp"

#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

using model::LoginMethod;

std::string command_for(const Request& request, std::string_view verb) {
  return request.snapshot.resource.ref().command(fmt::format("{} {}", verb, name_of(request.endpoint.name)));
}

/// A sidecar protects only the traffic that is sent to its port.
model::Login met_through(const Request& request, const model::Login& login) {
  const bool guards_port =
      login.method == LoginMethod::Sidecar ? login.port == request.port() : request.port() == request.endpoint.port;
  return guards_port ? login : model::Login{};
}

void describe_open_route(const Request& request, const ResolvedWish& resolved, Guard& guard) {
  const model::Endpoint& endpoint = request.endpoint;
  const model::Login present = endpoint.live_login.value_or(endpoint.next_login);
  if (guard.login.method != LoginMethod::None || resolved.wish.allow_unauthenticated) return;
  if (present.method == LoginMethod::Sidecar && !resolved.recorded && !resolved.declared) {
    guard.skipped = true;
    guard.notes.push_back(model::warning(
        fmt::format("the defaults would expose {0} around its login sidecar \"{1}\", so they do not; "
                    "run: {3} --port {2}",
                    name_of(endpoint.name), present.sidecar, present.port, command_for(request, "expose"))));
  } else if (traits_of(endpoint.name).runs_code) {
    guard.notes.push_back(model::warning(fmt::format(
        "{} has no login: whoever reaches its address can run code in the cluster", name_of(endpoint.name))));
  }
}

}  // namespace

Guard guard_of(const Request& request, const ResolvedWish& resolved) {
  const model::Endpoint& endpoint = request.endpoint;
  const std::string_view name = name_of(endpoint.name);
  const model::Login next = met_through(request, endpoint.next_login);
  Guard guard{.relies = resolved.wish.token_login || (resolved.recorded && traits_of(endpoint.name).runs_code &&
                                                      !resolved.wish.allow_unauthenticated),
              .login = endpoint.live_login ? met_through(request, *endpoint.live_login) : next};
  if (!guard.relies) {
    describe_open_route(request, resolved, guard);
    return guard;
  }

  const bool will_be_added = resolved.wish.token_login && endpoint.no_token_because.empty();
  // A webhook's sidecar is in no spec. Our Service aims at its port, so a pod without it gets no traffic.
  const bool injected = guard.login.method == LoginMethod::Sidecar;
  if (next.method == LoginMethod::None && !will_be_added && !injected) {
    if (!request.existing.empty()) {
      guard.lapse = {fmt::format("the route to {} relies on a login, and a pod made from this spec has none", name),
                     fmt::format("Put the login back, or run `{}` first.", command_for(request, "unexpose"))};
    } else {
      guard.skipped = true;
      guard.notes.push_back(model::warning(
          fmt::format("{} is not exposed, because its route needs a login{}", name,
                      resolved.wish.token_login ? ", and " + endpoint.no_token_because : " and the spec has none")));
    }
  }
  guard.must_close = endpoint.live_login && guard.login.method == LoginMethod::None;
  if (guard.must_close) {
    guard.waits_for = "a rollout turns the login on";
    guard.login = next.method == LoginMethod::None ? endpoint.offered_login : next;
  } else if (!endpoint.live_login) {
    guard.waits_for = "a server with the login runs";
  }
  return guard;
}

}  // namespace sparkops::route
