#pragma once

#include "sim/world.hpp"
#include "sparkops/kube/transport.hpp"

/// An ingress controller, as a stranger meets it at Ray's dashboard. It goes by the store alone.
namespace sparkops::sim {

/// The annotation that makes the controller demand a login.
inline const std::string login_annotation = "controller.test/auth-url";

enum class Stranger { FindsNoRoute, IsTurnedAway, ReachesNoPod, MeetsToken, GetsIn };

/// The controller may learn of Ingresses and of Services at different times.
Stranger fate_of_stranger(const World& world, Duration ingress_lag = {}, Duration service_lag = {});
kube::Response call_through_ingress(const World& world);
/// Null where the dashboard has none.
Object dashboard_ingress(const Contents& contents);

}  // namespace sparkops::sim
