#pragma once

#include "kinds/apache/spec.hpp"

namespace sparkops::apache {

inline const std::string properties_file = "spark.properties";
inline const std::string executor_template_file = "pod-template";
inline const std::string conf_volume = "spark-conf-volume-driver";
inline const std::string template_volume = "pod-template-volume";

/// Tells each endpoint which of the spec's own Ingresses and Gateway routes may lead to it.
void add_listed_routes(const Spec& spec, std::vector<model::Endpoint>& endpoints);
/// The labels of the driver that every attempt has.
StringMap driver_selector(const Spec& spec);
/// The template with the user's settings applied, and none of the wiring.
Json bare_driver(const Spec& spec, const std::string& name);
/// A driver that needs no ConfigMap or Service of an attempt.
Json trial_driver(const Spec& spec, const model::Snapshot& snapshot);

/// The objects of one attempt. Those but the pods are owned by `driver`, once there is one.
model::Desired render(const Spec& spec, const api::Object& resource, std::int64_t attempt, const api::Pod* driver);

}  // namespace sparkops::apache
