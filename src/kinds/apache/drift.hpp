#pragma once

#include "kinds/apache/spec.hpp"

namespace sparkops::apache {

/// The settings that a driver was started with. Empty when its ConfigMap is not there to read.
std::optional<spark::Conf> live_settings(const model::Snapshot& snapshot, const api::Pod& driver);

/// Holds a driver, its spark.properties and its executor template against the spec.
model::Comparison compare_driver(const Spec& spec, const model::Snapshot& snapshot, const api::Pod& driver);

}  // namespace sparkops::apache
