#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

inline const std::string headless_label = "ray.io/headless-worker-svc";

/// The labels that pick the head in every revision.
StringMap head_selector(const Spec& spec);
/// The user's template, with what the cluster-wide options put into it, and none of KubeRay's wiring.
Json bare_pod(const Spec& spec, const Group& group);
/// Of a template, or of a pod that we built from one.
Json& ray_container(Json& pod);
bool is_mounted(const Json& container, std::string_view path);

/// The wiring that our pods and KubeRay's have in common.
void add_node_labels(const Spec& spec, const Group& group, Json& pod);
void add_start_command(const Spec& spec, const Group& group, Json& container);
void add_metrics_port(Json& container);
void add_shared_memory(Json& pod);

/// The bare pod with the command, the variables and the probes that we give it.
Json started_pod(const Spec& spec, const Group& group);
/// The ports of the head Service, by name.
std::map<std::string, int> head_ports(const Spec& spec);

/// Objects that KubeRay would adopt.
model::Desired render(const Spec& spec, const api::Object& resource);

}  // namespace sparkops::ray
