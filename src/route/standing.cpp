#include "sparkops/route/standing.hpp"

#include "route/claims.hpp"

namespace sparkops::route {
namespace {

bool is_current(const Json& condition, const api::Object& object) {
  return json::integer(condition, "observedGeneration").value_or(object.meta.generation) == object.meta.generation;
}

/// Among the conditions of `holder`, a part of the object's status.
std::optional<Denial> first_denial(const api::Object& object, const Json& holder,
                                   std::initializer_list<std::string_view> types) {
  for (const std::string_view type : types) {
    for (const Json& condition : json::list(holder, "conditions")) {
      if (is_current(condition, object) && json::text(condition, "type") == type &&
          json::text(condition, "status") == "False")
        return Denial{std::string(type), json::text(condition, "reason"), json::text(condition, "message")};
    }
  }
  return std::nullopt;
}

}  // namespace

Acceptance acceptance_of(const api::Object& route, const api::Ref& gateway) {
  Acceptance acceptance;
  for (const Json& parent : json::list(route.body, "status.parents")) {
    if (parent_named_by(json::at(parent, "parentRef"), route.meta.ns) != gateway) continue;
    // GKE says with Reconciled whether the cloud took what it accepted.
    if (auto denial = first_denial(route, parent, {"Accepted", "ResolvedRefs", "Reconciled"}))
      return {true, std::move(denial)};
    for (const Json& condition : json::list(parent, "conditions")) {
      if (is_current(condition, route) && json::text(condition, "type") == "Accepted" &&
          json::text(condition, "status") == "True")
        acceptance.is_known = true;
    }
  }
  return acceptance;
}

std::optional<Denial> denial_of_gateway(const api::Object& gateway, const std::string& listener) {
  const Json& status = json::at(gateway.body, "status");
  if (auto denial = first_denial(gateway, status, {"Accepted", "Programmed"})) return denial;
  return first_denial(gateway, json::named(json::at(status, "listeners"), listener),
                      {"Accepted", "ResolvedRefs", "Programmed"});
}

std::optional<Denial> denial_of_policy(const api::Object& policy) {
  for (const Json& ancestor : json::list(policy.body, "status.ancestors")) {
    if (auto denial = first_denial(policy, ancestor, {"Attached", "Accepted"})) return denial;
  }
  return first_denial(policy, json::at(policy.body, "status"), {"Attached", "Accepted"});
}

std::string published_address(const api::Object& object) {
  for (const Json& entry : json::list(object.body, "status.loadBalancer.ingress"))
    return json::text(entry, entry.contains("ip") ? "ip" : "hostname");
  for (const Json& entry : json::list(object.body, "status.addresses")) return json::text(entry, "value");
  return object.meta.annotation("application-networking.k8s.aws/lattice-assigned-domain-name");
}

}  // namespace sparkops::route
