#include "sparkops/inspect/network_policy.hpp"

#include <algorithm>

#include "sparkops/kube/optional_read.hpp"

namespace sparkops::inspect {

std::string policy_that_tells_apart(kube::Client& client, const std::string& ns, const StringMap& one,
                                    const StringMap& other) {
  const auto tells_apart = [&](const Json& holder) {
    const Json& selector = json::member(holder, "podSelector");
    return api::selects(selector, one) != api::selects(selector, other);
  };
  const auto policies = kube::if_allowed([&] { return client.list({api::types::network_policy, ns}); });
  for (const api::Object& policy : policies.value.value_or(std::vector<api::Object>())) {
    bool is_partial = tells_apart(json::member(policy.body, "spec"));
    for (const auto& [rules, peers] : {std::pair{"spec.ingress", "from"}, {"spec.egress", "to"}}) {
      for (const Json& rule : json::list(policy.body, rules))
        is_partial = is_partial || std::ranges::any_of(json::list(rule, peers), tells_apart);
    }
    if (is_partial) return policy.meta.name;
  }
  return {};
}

}  // namespace sparkops::inspect
