#pragma once

#include "kinds/connect/spec.hpp"

namespace sparkops::connect {

inline const std::string template_file = "executor-pod-template.yaml";
inline const std::string template_volume = "spark-conf";

/// The labels of the server pod that no edit changes.
StringMap server_selector(const Spec& spec);
/// The user's settings, and those that the operator adds from the spec alone.
spark::Conf server_settings(const Spec& spec);
/// The user's template with the image and resources that the spec gives it, and none of the operator's wiring.
Json bare_server(const Spec& spec);
/// The whole pod.
Json server_pod(const Spec& spec, const api::Object& resource);
/// All that the server is started with. Our own pods have a default that the operator's lack.
spark::Conf start_settings(const Spec& spec, const api::Object& resource, model::OperatorMode mode);
/// The whole pod, started with the given settings.
Json server_pod(const Spec& spec, const api::Object& resource, const spark::Conf& settings);
Json stop_hook();

/// The objects that operator 2.6 makes.
model::Desired render(const Spec& spec, const api::Object& resource);

}  // namespace sparkops::connect
