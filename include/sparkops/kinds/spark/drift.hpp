#pragma once

#include "sparkops/drift/compare.hpp"
#include "sparkops/kinds/spark/conf.hpp"

/// Spark's own code builds every executor, and Apache's driver. The settings are compared on their own, so what
/// follows from them alone is taken from the live pod.
namespace sparkops::spark {

/// `pod` is the template with the settings applied, and `role` is "driver" or "executor".
drift::Creator spark_as_creator(const Conf& conf, const std::string& role, Json pod, const std::string& container);

/// The live executors, each held against the template. `conf` has the label settings that their server was given.
model::PodSet executor_set(const model::Snapshot& snapshot, const model::PodTemplate& wanted, const Conf& conf);

/// Warns of each setting that is not among the effective ones.
void warn_of_overrides(const Conf& given, const Conf& effective, std::vector<model::Note>& notes);

}  // namespace sparkops::spark
