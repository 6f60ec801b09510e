#include "sparkops/api/usage.hpp"

#include <algorithm>
#include <cmath>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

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

bool is_gpu(std::string_view request) {
  return request.ends_with("/gpu") || request.ends_with("/gpu.shared") ||
         text::starts_with_any(
             request, {"requests.nvidia.com/mig-", "requests.gpu.intel.com/i915", "requests.gpu.intel.com/xe"});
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

Footprint& Footprint::operator+=(const Footprint& more) {
  return *this = {gpus + more.gpus, cpu + more.cpu, memory + more.memory};
}

std::string Footprint::cpu_text() const {
  return fmt::format("{}", cpu.to_double());
}

std::string Footprint::memory_text() const {
  const double mebibytes = memory.to_double() / (1U << 20U);
  if (mebibytes >= 1024) return fmt::format("{}Gi", std::round(mebibytes / 102.4) / 10);
  return memory.positive() ? fmt::format("{:.0f}Mi", mebibytes) : "0";
}

std::string Footprint::str() const {
  return fmt::format("CPU {}, memory {}{}", cpu_text(), memory_text(), gpus.positive() ? ", GPUs " + gpus.str() : "");
}

Footprint footprint_of(const std::vector<const Pod*>& pods) {
  std::map<std::string_view, int> count_by_spec;
  for (const Pod* pod : pods) {
    if (pod->takes_room()) ++count_by_spec[pod->spec.text()];
  }
  Usage total;
  for (const auto& [spec, count] : count_by_spec) add_usage(total, pod_usage(json::parse_or_null(spec)), count);
  Footprint footprint{.cpu = total["requests.cpu"], .memory = total["requests.memory"]};
  for (const auto& [name, amount] : total) {
    if (name.starts_with("requests.") && is_gpu(name)) footprint.gpus = footprint.gpus + amount;
  }
  return footprint;
}

}  // namespace sparkops::api
