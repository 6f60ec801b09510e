#include "expose/intent.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/route/config.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::expose {
namespace {

using model::Consent;
using model::LoginMethod;

model::Login present_login(const model::Endpoint& endpoint) {
  return endpoint.next_login.method != LoginMethod::None ? endpoint.next_login
                                                         : endpoint.live_login.value_or(model::Login{});
}

void check_token(const api::Ref& resource, const model::Endpoint& endpoint, const model::RouteConfig& route_config) {
  if (!route_config.token_login) return;
  if (present_login(endpoint).method != LoginMethod::Token && !endpoint.no_token_because.empty())
    throw Error(Fault::Refused, resource.str(), "--auth token cannot work: " + endpoint.no_token_because);
  if (route_config.port.value_or(endpoint.port) != endpoint.port)
    throw Error(Fault::Refused, resource.str(),
                fmt::format("the token guards port {}, and --port names another", endpoint.port));
}

std::optional<model::Refusal> lack_of_login(const model::Endpoint& endpoint, const model::RouteConfig& route_config) {
  const bool runs_code = route::traits_of(endpoint.name).runs_code;
  if (route_config.token_login || route_config.consent == Consent::Given ||
      (!runs_code && route_config.consent == Consent::Unsaid))
    return {};
  const int port = route_config.port.value_or(endpoint.routed_port());
  if (const model::Login present = present_login(endpoint); present.method == LoginMethod::Sidecar) {
    if (port == present.port) return {};
    return model::Refusal{
        fmt::format("port {} has no login, and would bypass the login sidecar \"{}\" on port {}", port, present.sidecar,
                    present.port),
        fmt::format("Add --port {}, or --allow-unauthenticated if that is what you want.", present.port)};
  }
  if (endpoint.next_login.method == LoginMethod::Token && port == endpoint.port) return {};
  const std::string& sidecar = endpoint.listener(port).sidecar;
  if (!sidecar.empty()) {
    return model::Refusal{
        fmt::format("nothing in the spec shows that the container \"{}\" on port {} is a login for {}", sidecar, port,
                    name_of(endpoint.name)),
        "If you know that it is, add --allow-unauthenticated."};
  }
  return model::Refusal{fmt::format("{} {}, and has no login", name_of(endpoint.name),
                                    runs_code ? "runs code for whoever reaches it" : "may not be open"),
                        endpoint.no_token_because.empty()
                            ? "Add --auth token, or --allow-unauthenticated."
                            : "Put a login in front of it, or add --allow-unauthenticated."};
}

/// An endpoint that needs no consent has none to take back, so there "false" beside other flags is the default.
model::RouteConfig as_meant(const Options& options, const model::Endpoint& endpoint, Consent before) {
  model::RouteConfig flags = *options.flags;
  if (flags.consent == Consent::Withdrawn && before == Consent::Unsaid && !route::traits_of(endpoint.name).runs_code &&
      !only_withdraws(options))
    flags.consent = Consent::Unsaid;
  return flags;
}

const model::Endpoint& endpoint_named(const judge::Subject& subject, const std::vector<model::Endpoint>& endpoints,
                                      model::EndpointName name) {
  const auto found = std::ranges::find(endpoints, name, &model::Endpoint::name);
  if (found == endpoints.end())
    throw Error(Fault::Refused, subject.ref().str(), fmt::format("has no {} endpoint", name_of(name)));
  return *found;
}

void store_in_memory(judge::Subject& subject, const model::Endpoint& endpoint,
                     const route::RouteConfigs& route_configs) {
  api::Object& exposer = subject.snapshot.exposer();
  if (route_configs == route::recorded_configs(exposer.meta)) return;
  if (const auto& refusal = endpoint.cannot_record)
    throw Error(Fault::Refused, subject.ref().str(), refusal->cause, refusal->hint);
  judge::set_annotation(exposer, api::keys::expose, route::encode_configs(route_configs));
}

}  // namespace

bool only_withdraws(const Options& options) {
  return options.flags == model::RouteConfig{.consent = Consent::Withdrawn} && options.removed_annotations.empty();
}

Intent record_route_config(judge::Subject& subject, const Options& options) {
  if (!options.endpoint) return {};
  const std::vector<model::Endpoint> endpoints = judge::load_workload(subject)->endpoints();
  const model::Endpoint& endpoint = endpoint_named(subject, endpoints, *options.endpoint);
  if (route::traits_of(endpoint.name).plain_tcp)
    throw Error(
        Fault::Refused, subject.ref().str(),
        fmt::format("{} is plain TCP, which no Ingress or HTTPRoute carries", name_of(endpoint.name)),
        fmt::format("`{}` needs no route.", subject.ref().command(fmt::format("forward {}", name_of(endpoint.name)))));
  route::RouteConfigs route_configs = route::recorded_configs(subject.snapshot.exposer().meta);
  // Naming the endpoint of one resource takes back its opt-out.
  if (const auto own = route_configs.find(endpoint.name);
      own != route_configs.end() && !own->second.enabled && subject.named)
    route_configs.erase(own);
  Intent intent;
  if (options.flags) {
    const auto before = route::resolve_config(subject.snapshot, endpoint, route_configs);
    model::RouteConfig& own = route_configs[endpoint.name];
    own = route::layered(own, as_meant(options, endpoint, own.consent));
    for (const std::string& key : options.removed_annotations) own.annotations.erase(key);
    const model::RouteConfig route_config =
        route::resolve_config(subject.snapshot, endpoint, route_configs).value().route_config;
    intent.changes_route = !before || !before->recorded || before->route_config != route_config;
    route::validate(route_config, endpoint.name);
    check_token(subject.ref(), endpoint, route_config);
    const auto lack = lack_of_login(endpoint, route_config);
    // A route that format 1 made on a guess is the plan's to judge.
    const bool repeats_a_guess =
        !intent.changes_route && endpoint.listener(route_config.port.value_or(endpoint.port)).resembles_login;
    if (options.flags->consent == Consent::Withdrawn && before && before->route_config.enabled && lack) {
      intent.closes = lack;
    } else if (route_config.hosts.empty() && route_config.ingress_spec.is_null()) {
      throw Error(Fault::Usage, "", fmt::format("{} needs a host", name_of(endpoint.name)), "Add --host NAME.");
    } else if (lack && !repeats_a_guess) {
      throw Error(Fault::Refused, subject.ref().str(), lack->cause, lack->hint);
    }
  }
  store_in_memory(subject, endpoint, route_configs);
  return intent;
}

void record_removal(judge::Subject& subject, const Options& options) {
  const std::vector<model::Endpoint> endpoints = judge::load_workload(subject)->endpoints();
  if (options.endpoint) endpoint_named(subject, endpoints, *options.endpoint);
  route::RouteConfigs route_configs = route::recorded_configs(subject.snapshot.exposer().meta);
  for (const model::Endpoint& endpoint : endpoints) {
    if (!concerns(options, endpoint.name) || route::traits_of(endpoint.name).plain_tcp) continue;
    const auto below = route::resolve_config(subject.snapshot, endpoint, {});
    const bool was_opted_out = route_configs.contains(endpoint.name) && !route_configs.at(endpoint.name).enabled;
    const bool is_unread = !subject.snapshot.related->defaults.complete || !subject.snapshot.unread_fields.empty();
    route_configs.erase(endpoint.name);
    if ((below && below->route_config.enabled) || was_opted_out || is_unread)
      route_configs[endpoint.name].enabled = false;
  }
  store_in_memory(subject, endpoints.front(), route_configs);
}

bool is_declared(const judge::Reconciliation& pass, const Options& options) {
  const route::RouteConfigs route_configs = route::recorded_configs(pass.snapshot().exposer().meta);
  return std::ranges::any_of(pass.endpoints, [&](const model::Endpoint& endpoint) {
    return concerns(options, endpoint.name) && route::resolve_config(pass.snapshot(), endpoint, route_configs);
  });
}

}  // namespace sparkops::expose
