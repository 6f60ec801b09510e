#pragma once

#include <map>

#include "sparkops/api/pod.hpp"
#include "sparkops/base/quantity.hpp"

namespace sparkops::api {

/// By the names that a quota uses: "pods", "requests.cpu", "limits.memory".
using Usage = std::map<std::string, Quantity>;

Usage pod_usage(const Json& spec);
void add_usage(Usage& total, const Usage& usage, int times);

/// What nodes keep for some pods, by their requests. The order of the fields is that of their cost.
struct Footprint {
  Quantity gpus;
  Quantity cpu;
  Quantity memory;

  Footprint& operator+=(const Footprint& more);
  friend auto operator<=>(const Footprint&, const Footprint&) = default;

  /// "1.5", and "3.2Gi".
  [[nodiscard]] std::string cpu_text() const;
  [[nodiscard]] std::string memory_text() const;
  /// "CPU 1.5, memory 3.2Gi, GPUs 2"
  [[nodiscard]] std::string str() const;
};

Footprint footprint_of(const std::vector<const Pod*>& pods);

}  // namespace sparkops::api
