#pragma once

#include <map>

#include "sparkops/base/quantity.hpp"

namespace sparkops::api {

/// By the names that a quota uses: "pods", "requests.cpu", "limits.memory".
using Usage = std::map<std::string, Quantity>;

Usage pod_usage(const Json& spec);
void add_usage(Usage& total, const Usage& usage, int times);

}  // namespace sparkops::api
