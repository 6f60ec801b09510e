#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/workload.hpp"

/// A driver on trial has the real one's settings, but for those that would let it touch what the real one uses.
namespace sparkops::spark {

/// The settings that a trial has in place of those in `conf`. They name variables that `add_trial_variables` adds.
Conf trial_settings(const Conf& conf, const model::Snapshot& snapshot);
void add_trial_variables(Json& container);

/// For a driver that cannot use the executors' template in the live ConfigMap: it becomes the file `file` of `volume`.
void carry_executor_template(const Json& pod_template, const std::string& volume, const std::string& file, Json& pod);
/// The template for a trial's executor, which pushes no other pod out.
Json without_priority(Json pod_template);

/// A trial of each image in `desired` that proves that it holds Spark.
std::vector<model::ImageTrial> image_trials(const model::Desired& desired);

}  // namespace sparkops::spark
