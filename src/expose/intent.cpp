#include "expose/intent.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/engine/overlay.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::expose {
namespace {

using model::LoginMethod;

void check_login(const engine::Subject& subject, const model::Endpoint& endpoint, const model::Wish& wish) {
  const std::string resource = subject.ref().str();
  const int port = wish.port.value_or(endpoint.port);
  const model::Login present = endpoint.next_login.method != LoginMethod::None
                                   ? endpoint.next_login
                                   : endpoint.live_login.value_or(model::Login{});
  if (wish.token_login && present.method != LoginMethod::Token && !endpoint.no_token_because.empty())
    throw Error(Fault::Refused, resource, "--auth token cannot work: " + endpoint.no_token_because);
  if (wish.token_login && port != endpoint.port)
    throw Error(Fault::Refused, resource,
                fmt::format("the token guards port {}, and --port names another", endpoint.port));
  if (wish.token_login || wish.allow_unauthenticated || !route::traits_of(endpoint.name).runs_code) return;

  if (present.method == LoginMethod::Sidecar
          ? port == present.port
          : endpoint.next_login.method == LoginMethod::Token && port == endpoint.port)
    return;
  if (present.method == LoginMethod::Sidecar) {
    throw Error(Fault::Refused, resource,
                fmt::format("port {} has no login, and would bypass the login sidecar \"{}\" on port {}", port,
                            present.sidecar, present.port),
                fmt::format("Add --port {}, or --allow-unauthenticated if that is what you want.", present.port));
  }
  throw Error(Fault::Refused, resource,
              fmt::format("{} runs code for whoever reaches it, and has no login", name_of(endpoint.name)),
              endpoint.no_token_because.empty() ? "Add --auth token, or --allow-unauthenticated."
                                                : "Put a login in front of it, or add --allow-unauthenticated.");
}

const model::Endpoint& endpoint_named(const engine::Subject& subject, const std::vector<model::Endpoint>& endpoints,
                                      model::EndpointName name) {
  const auto found = std::ranges::find(endpoints, name, &model::Endpoint::name);
  if (found == endpoints.end())
    throw Error(Fault::Refused, subject.ref().str(), fmt::format("has no {} endpoint", name_of(name)));
  return *found;
}

void store_in_memory(engine::Subject& subject, const route::Wishes& wishes) {
  api::Object& exposer = subject.snapshot.exposer();
  if (wishes != route::recorded_wishes(exposer.meta))
    engine::set_annotation(exposer, api::keys::expose, route::encode_wishes(wishes));
}

}  // namespace

void record_wish(engine::Subject& subject, const Options& options) {
  if (!options.endpoint) return;
  const std::vector<model::Endpoint> endpoints = engine::load_workload(subject)->endpoints();
  const model::Endpoint& endpoint = endpoint_named(subject, endpoints, *options.endpoint);
  route::Wishes wishes = route::recorded_wishes(subject.snapshot.exposer().meta);
  // Naming the endpoint of one resource takes back its opt-out.
  if (const auto own = wishes.find(endpoint.name); own != wishes.end() && !own->second.enabled && subject.named)
    wishes.erase(own);
  if (options.flags) {
    model::Wish& own = wishes[endpoint.name];
    own = route::layered(own, *options.flags);
    for (const std::string& key : options.removed_annotations) own.annotations.erase(key);
    const model::Wish wish = route::resolve_wish(subject.snapshot, endpoint, wishes).value().wish;
    route::validate(wish, endpoint.name);
    if (wish.hosts.empty() && wish.ingress_spec.is_null())
      throw Error(Fault::Usage, "", fmt::format("{} needs a host", name_of(endpoint.name)), "Add --host NAME.");
    check_login(subject, endpoint, wish);
  }
  store_in_memory(subject, wishes);
}

void record_removal(engine::Subject& subject, const Options& options) {
  const std::vector<model::Endpoint> endpoints = engine::load_workload(subject)->endpoints();
  if (options.endpoint) endpoint_named(subject, endpoints, *options.endpoint);
  route::Wishes wishes = route::recorded_wishes(subject.snapshot.exposer().meta);
  for (const model::Endpoint& endpoint : endpoints) {
    if (!concerns(options, endpoint.name)) continue;
    const auto below = route::resolve_wish(subject.snapshot, endpoint, {});
    const bool was_opted_out = wishes.contains(endpoint.name) && !wishes.at(endpoint.name).enabled;
    const bool is_unread = !subject.snapshot.around->defaults.complete || !subject.snapshot.unread_fields.empty();
    wishes.erase(endpoint.name);
    if ((below && below->wish.enabled) || was_opted_out || is_unread) wishes[endpoint.name].enabled = false;
  }
  store_in_memory(subject, wishes);
}

bool is_declared(const engine::Reconciliation& pass, const Options& options) {
  const route::Wishes wishes = route::recorded_wishes(pass.snapshot().exposer().meta);
  return std::ranges::any_of(pass.endpoints, [&](const model::Endpoint& endpoint) {
    return concerns(options, endpoint.name) && route::resolve_wish(pass.snapshot(), endpoint, wishes);
  });
}

}  // namespace sparkops::expose
