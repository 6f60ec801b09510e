#pragma once

#include "kinds/ray/spec.hpp"

/// The `ray start` command, as KubeRay derives it.
namespace sparkops::ray {

/// Folds a group's `resources` and `labels` into its params.
void add_group_params(const std::map<std::string, Quantity>& resources, const StringMap& labels, StringMap& params);
int port_param(const StringMap& params, const std::string& name, int fallback);

/// The flags of the group's command: the user's, and those that follow from its resources. A switch has no value.
StringMap start_flags(const Spec& spec, const Group& group);
/// Values are shell text, as they are under KubeRay: "$POD_IP" expands.
std::string start_command(const Spec& spec, const Group& group);
StringMap parse_start_command(std::string_view command);

/// The container's own command and arguments, which run before `ray start`.
std::string users_command(const Group& group);
/// Whether that command replaces the generated one.
bool starts_ray_itself(const Spec& spec, const Group& group);

}  // namespace sparkops::ray
