#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::route {
namespace {

/// The other Ingress's paths, or none for an F5 master, which has only a host.
std::vector<Claim> claims_with_bare_hosts(const api::Object& other) {
  std::vector<Claim> claims = claims_of(other.type, other.body);
  for (const Json& rule : json::list(other.body, "spec.rules")) {
    if (other.type == api::types::ingress && json::list(rule, "http.paths").empty())
      claims.push_back({.class_name = class_of_ingress(other.body), .host = json::text(rule, "host"), .path = "none"});
  }
  return claims;
}

void compare(const model::Manifest& route, const std::optional<HostRule>& rule, const api::Object& other,
             Overlap& overlap) {
  const bool turns_host_to_regex =
      json::at(route.body, "metadata.annotations").contains("nginx.ingress.kubernetes.io/rewrite-target");
  const std::string rival = other.ref().str();
  std::optional<model::Note> note;
  for (const Claim& ours : claims_of(route.type, route.body)) {
    for (const Claim& theirs : claims_with_bare_hosts(other)) {
      if (ours.host != theirs.host || !ours.shares_balancer_with(theirs)) continue;
      if (ours.path == theirs.path) {
        return overlap.refusals.push_back(
            {fmt::format("{} already serves {}{}/", rival, ours.host.empty() ? "every host at " : ours.host, ours.path),
             "Choose another host or path."});
      }
      if (rule && !ours.host.empty() && std::ranges::count(rule->values, other.meta.annotation(rule->key)) == 0)
        return overlap.refusals.push_back(
            {fmt::format("{} has {}, and {}", rival, ours.host, rule->cause), rule->hint});
      if (turns_host_to_regex) {
        note = model::warning(fmt::format(
            "a rewrite makes ingress-nginx read every path on {} as a case-insensitive pattern, those of {} too",
            ours.host, rival));
      } else if (route.type != other.type && !ours.host.empty()) {
        note = model::warning(fmt::format(
            "{} has {} too, and a Gateway may refuse an HTTPRoute and a GRPCRoute on one host", rival, ours.host));
      }
    }
  }
  if (note) overlap.notes.push_back(*note);
}

}  // namespace

std::vector<api::Type> rivals_of(const api::Type& type) {
  if (!is_route(type)) return {};
  return type == api::types::ingress ? std::vector{type} : std::vector{api::types::http_route, api::types::grpc_route};
}

std::set<std::string> hosts_of(const api::Object& route) {
  std::set<std::string> hosts;
  for (const Claim& claim : claims_of(route.type, route.body)) hosts.insert(claim.host);
  return hosts;
}

bool claims_an_address(const model::Step& step) {
  return step.part == model::Part::Route && is_route(step.target.type) &&
         !std::ranges::all_of(claims_of(step.target.type, step.desired()),
                              [held = claims_of(step.target.type, step.live())](const Claim& claim) {
                                return std::ranges::count(held, claim) > 0;
                              });
}

Overlap find_overlap(const model::Manifest& route, const std::vector<api::Object>& others,
                     const std::optional<HostRule>& rule) {
  Overlap overlap;
  for (const api::Object& other : others) {
    if (!other.meta.deleting) compare(route, rule, other, overlap);
  }
  return overlap;
}

}  // namespace sparkops::route
