#include "expose/intent.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/engine/overlay.hpp"
#include "sparkops/route/traits.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::expose {
namespace {

using model::Consent;
using model::LoginMethod;

model::Login present_login(const model::Endpoint& endpoint) {
  return endpoint.next_login.method != LoginMethod::None ? endpoint.next_login
                                                         : endpoint.live_login.value_or(model::Login{});
}

void check_token(const api::Ref& resource, const model::Endpoint& endpoint, const model::Wish& wish) {
  if (!wish.token_login) return;
  if (present_login(endpoint).method != LoginMethod::Token && !endpoint.no_token_because.empty())
    throw Error(Fault::Refused, resource.str(), "--auth token cannot work: " + endpoint.no_token_because);
  if (wish.port.value_or(endpoint.port) != endpoint.port)
    throw Error(Fault::Refused, resource.str(),
                fmt::format("the token guards port {}, and --port names another", endpoint.port));
}

std::optional<model::Refusal> lack_of_login(const model::Endpoint& endpoint, const model::Wish& wish) {
  const bool runs_code = route::traits_of(endpoint.name).runs_code;
  if (wish.token_login || wish.consent == Consent::Given || (!runs_code && wish.consent == Consent::Unsaid)) return {};
  const int port = wish.port.value_or(endpoint.routed_port());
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
model::Wish as_meant(const Options& options, const model::Endpoint& endpoint, Consent before) {
  model::Wish flags = *options.flags;
  if (flags.consent == Consent::Withdrawn && before == Consent::Unsaid && !route::traits_of(endpoint.name).runs_code &&
      !only_withdraws(options))
    flags.consent = Consent::Unsaid;
  return flags;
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

bool only_withdraws(const Options& options) {
  return options.flags == model::Wish{.consent = Consent::Withdrawn} && options.removed_annotations.empty();
}

Intent record_wish(engine::Subject& subject, const Options& options) {
  if (!options.endpoint) return {};
  const std::vector<model::Endpoint> endpoints = engine::load_workload(subject)->endpoints();
  const model::Endpoint& endpoint = endpoint_named(subject, endpoints, *options.endpoint);
  route::Wishes wishes = route::recorded_wishes(subject.snapshot.exposer().meta);
  // Naming the endpoint of one resource takes back its opt-out.
  if (const auto own = wishes.find(endpoint.name); own != wishes.end() && !own->second.enabled && subject.named)
    wishes.erase(own);
  Intent intent;
  if (options.flags) {
    const auto before = route::resolve_wish(subject.snapshot, endpoint, wishes);
    model::Wish& own = wishes[endpoint.name];
    own = route::layered(own, as_meant(options, endpoint, own.consent));
    for (const std::string& key : options.removed_annotations) own.annotations.erase(key);
    const model::Wish wish = route::resolve_wish(subject.snapshot, endpoint, wishes).value().wish;
    intent.changes_wish = !before || !before->recorded || before->wish != wish;
    route::validate(wish, endpoint.name);
    check_token(subject.ref(), endpoint, wish);
    const auto lack = lack_of_login(endpoint, wish);
    // A route that format 1 made on a guess is the plan's to judge.
    const bool repeats_a_guess =
        !intent.changes_wish && endpoint.listener(wish.port.value_or(endpoint.port)).resembles_login;
    if (options.flags->consent == Consent::Withdrawn && before && before->wish.enabled && lack) {
      intent.closes = lack;
    } else if (wish.hosts.empty() && wish.ingress_spec.is_null()) {
      throw Error(Fault::Usage, "", fmt::format("{} needs a host", name_of(endpoint.name)), "Add --host NAME.");
    } else if (lack && !repeats_a_guess) {
      throw Error(Fault::Refused, subject.ref().str(), lack->cause, lack->hint);
    }
  }
  store_in_memory(subject, wishes);
  return intent;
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
