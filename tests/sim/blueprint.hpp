#pragma once

#include "sim/world.hpp"

namespace sparkops::sim {

/// The objects that an operator makes for a resource. They come from our own renderer, which other tests hold against
/// the real operators': what is simulated is when they are made.
const model::Desired& blueprint_of(const World& world, const Version& resource);

/// Creates a pod, unless admission or a namesake is in the way, and then returns null.
Object create_pod(World& world, Json pod, const Version& owner, const std::string& manager);
/// Creates the blueprint's objects that are missing, pods aside.
void create_objects(World& world, const model::Desired& blueprint, const Version& owner, const std::string& manager);

}  // namespace sparkops::sim
