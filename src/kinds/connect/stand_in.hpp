#pragma once

#include "kinds/connect/spec.hpp"

/// A stand-in has the server's labels but for its role, so one value in a selector chooses between the two.
namespace sparkops::connect {

inline const std::string role_label = "spark-role";
inline const std::string server_role = "connect-server";
inline const std::string stand_in_role = model::StandIn::role;

Json trial_server(const Spec& spec, const model::Snapshot& snapshot);
Json stand_in_pod(const Spec& spec, const model::Snapshot& snapshot);
/// The role that the resource's Services are to select now.
const std::string& serving_role(const model::Snapshot& snapshot);

}  // namespace sparkops::connect
