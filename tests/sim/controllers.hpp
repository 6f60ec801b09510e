#pragma once

#include "sim/world.hpp"

/// Each function subscribes its controllers to the store, for as long as the world lasts.
namespace sparkops::sim {

inline constexpr const char* controller_manager = "kube-controller-manager";

/// The scheduler and the kubelets.
void start_nodes(World& world);
/// The Job controller and the garbage collector.
void start_controllers(World& world);
/// The kind's operator or controller, while the conditions say that it runs, and Spark's drivers, which make executors.
void start_operator(World& world);

}  // namespace sparkops::sim
