#include "sparkops/api/usage.hpp"

#include <algorithm>

namespace sparkops::api {
namespace {

Usage container_usage(const Json& container) {
  Usage usage;
  for (const auto& [resource, value] : json::fields(container, "resources.limits")) {
    usage["limits." + resource] = usage["requests." + resource] = Quantity::from_json(value).value_or(Quantity());
  }
  for (const auto& [resource, value] : json::fields(container, "resources.requests"))
    usage["requests." + resource] = Quantity::from_json(value).value_or(Quantity());
  return usage;
}

}  // namespace

void add_usage(Usage& total, const Usage& usage, int times) {
  for (const auto& [name, amount] : usage) total[name] = total[name] + amount * times;
}

Usage pod_usage(const Json& spec) {
  Usage usage{{"pods", *Quantity::parse("1")}};
  for (const Json& container : json::list(spec, "containers")) add_usage(usage, container_usage(container), 1);
  for (const Json& container : json::list(spec, "initContainers")) {
    const bool keeps_running = json::text(container, "restartPolicy") == "Always";
    for (const auto& [name, amount] : container_usage(container))
      usage[name] = keeps_running ? usage[name] + amount : std::max(usage[name], amount);
  }
  return usage;
}

}  // namespace sparkops::api
