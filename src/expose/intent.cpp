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

void check_against_cluster(const api::Ref& resource, const model::RouteConfig& flags,
                           const route::ResolvedConfig& resolved, model::EndpointName endpoint) {
  if (flags.consent != Consent::Given || !resolved.demands_login()) return;
  throw Error(
      Fault::Refused, resource.str(),
      fmt::format("the cluster's defaults demand a login for {}, by {}.auth", name_of(endpoint), name_of(endpoint)),
      "Leave out --allow-unauthenticated.");
}

/// The flags, without --allow-unauthenticated=false where that only repeats the default: beside other flags, on an
/// endpoint that needs no consent.
model::RouteConfig as_meant(const Options& options, const model::Endpoint& endpoint, Consent before) {
  model::RouteConfig flags = *options.flags;
  if (flags.consent == Consent::Withdrawn && before == Consent::Unsaid &&
      route::traits_of(endpoint.name).danger.empty() && !only_withdraws(options))
    flags.consent = Consent::Unsaid;
  return flags;
}

const model::Endpoint& endpoint_named(const judge::Resource& resource, const std::vector<model::Endpoint>& endpoints,
                                      model::EndpointName name) {
  const auto found = std::ranges::find(endpoints, name, &model::Endpoint::name);
  if (found == endpoints.end())
    throw Error(Fault::Refused, resource.ref().str(), fmt::format("has no {} endpoint", name_of(name)));
  return *found;
}

void store_in_memory(judge::Resource& resource, const model::Endpoint& endpoint,
                     const route::RouteConfigs& route_configs) {
  api::Object& exposer = resource.snapshot.exposer();
  if (route_configs == route::recorded_configs(exposer.meta)) return;
  std::optional<model::Refusal> refusal = endpoint.route.cannot_record;
  // A resource that already has our annotation was named by whoever exposed it.
  if (!refusal && resource.lacks_mark && !exposer.meta.annotations.contains(api::keys::expose))
    refusal = judge::refusal_to_write(resource.ref());
  if (refusal) throw Error(Fault::Refused, resource.ref().str(), refusal->cause, refusal->hint);
  judge::set_annotation(exposer, api::keys::expose, route::encode_configs(route_configs));
}

}  // namespace

bool only_withdraws(const Options& options) {
  return options.flags == model::RouteConfig{.consent = Consent::Withdrawn} && options.removed_annotations.empty();
}

Intent record_route_config(judge::Resource& resource, const Options& options) {
  if (!options.endpoint) return {};
  const std::vector<model::Endpoint> endpoints = judge::load_workload(resource)->endpoints();
  const model::Endpoint& endpoint = endpoint_named(resource, endpoints, *options.endpoint);
  if (route::traits_of(endpoint.name).plain_tcp)
    throw Error(
        Fault::Refused, resource.ref().str(),
        fmt::format("{} is plain TCP, which no Ingress or HTTPRoute carries", name_of(endpoint.name)),
        fmt::format("`{}` needs no route.", resource.ref().command(fmt::format("forward {}", name_of(endpoint.name)))));
  route::RouteConfigs route_configs = route::recorded_configs(resource.snapshot.exposer().meta);
  // Naming the endpoint of one resource takes back its opt-out.
  if (const auto own = route_configs.find(endpoint.name);
      own != route_configs.end() && !own->second.enabled && resource.named)
    route_configs.erase(own);
  Intent intent;
  if (options.flags) {
    const route::ResolvedConfig before = route::resolve_config(resource.snapshot, endpoint, route_configs);
    model::RouteConfig& own = route_configs[endpoint.name];
    own = route::layered(own, as_meant(options, endpoint, own.consent));
    for (const std::string& key : options.removed_annotations) own.annotations.erase(key);
    const route::ResolvedConfig after = route::resolve_config(resource.snapshot, endpoint, route_configs);
    route::validate(after.route_config, endpoint.name);
    check_against_cluster(resource.ref(), *options.flags, after, endpoint.name);
    intent = {.changes_route = !before.recorded || before.route_config != after.route_config,
              .withdraws = options.flags->consent == Consent::Withdrawn && before.route_config.enabled};
    if (after.route_config.hosts.empty() && !intent.withdraws)
      throw Error(Fault::Usage, "", fmt::format("{} needs a host", name_of(endpoint.name)), "Add --host NAME.");
    if (auto& run = resource.snapshot.cluster_wide) route::grant(*options.flags, *run);
  }
  store_in_memory(resource, endpoint, route_configs);
  return intent;
}

void record_removal(judge::Resource& resource, const Options& options) {
  const std::vector<model::Endpoint> endpoints = judge::load_workload(resource)->endpoints();
  if (options.endpoint) endpoint_named(resource, endpoints, *options.endpoint);
  route::RouteConfigs route_configs = route::recorded_configs(resource.snapshot.exposer().meta);
  const model::Defaults& defaults = resource.snapshot.related->defaults;
  for (const model::Endpoint& endpoint : endpoints) {
    if (!concerns(options, endpoint.name) || route::traits_of(endpoint.name).plain_tcp) continue;
    const bool is_asked_for = route::resolve_config(resource.snapshot, endpoint, {}).route_config.enabled;
    const bool was_opted_out = route_configs.contains(endpoint.name) && !route_configs.at(endpoint.name).enabled;
    const bool is_unread =
        !defaults.are_read() || !defaults.problems.empty() || !resource.snapshot.unread_fields.empty();
    route_configs.erase(endpoint.name);
    if (is_asked_for || was_opted_out || is_unread) route_configs[endpoint.name].enabled = false;
  }
  store_in_memory(resource, endpoints.front(), route_configs);
}

bool is_declared(const judge::Reconciliation& reconciliation, const Options& options) {
  const route::RouteConfigs route_configs = route::recorded_configs(reconciliation.snapshot().exposer().meta);
  return std::ranges::any_of(reconciliation.endpoints, [&](const model::Endpoint& endpoint) {
    return concerns(options, endpoint.name) &&
           route::resolve_config(reconciliation.snapshot(), endpoint, route_configs).is_spoken_of();
  });
}

}  // namespace sparkops::expose
