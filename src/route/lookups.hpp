#pragma once

#include "route/profile.hpp"

/// Reading what `wanted_lookups` has asked for.
namespace sparkops::route {

/// Where the namespace's objects of that type are to be found.
const model::RelatedObjects& listing_of(const model::Snapshot& snapshot, const api::Type& type);
/// Null for a list that was never asked for.
const model::RelatedObjects* lookup_of(const model::Snapshot& snapshot, const api::Ref& asked);
/// Null when it is missing or unread.
const api::Object* look_up(const model::Snapshot& snapshot, const api::Ref& ref);
/// The newest version that the cluster serves.
const api::Type& target_group_type(const model::Snapshot& snapshot);

/// Who serves a Gateway.
struct GatewayController {
  std::string name;                         // Its own, where we know it.
  const GatewayProfile* profile = nullptr;  // Null where there is none, or we cannot tell.
  const api::Object* gateway_class = nullptr;
};

/// By its class, or else by the status of a route that it has, or else by the class's name.
GatewayController controller_of(const model::Snapshot& snapshot, const api::Ref& gateway);

/// Our objects record a Gateway's profile as "gateway/NAME". A stored record may lack the name.
inline const std::string gateway_record = "gateway";
const GatewayProfile* recorded_gateway_profile(const api::Object& ours);

}  // namespace sparkops::route
