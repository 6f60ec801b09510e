#pragma once

#include "sparkops/api/object.hpp"
#include "sparkops/api/pod.hpp"

/// A controller deletes old pods as soon as it sees a new spec. So a rollout stores that spec with a field that stops
/// the controller, in one write, and a run that is killed leaves every old pod running.
namespace sparkops::model {

/// Both are merge patches for the spec.
struct Brake {
  Json set;
  Json lift;  // The resource's annotation api::keys::brake records it.

  /// The merge patch for the resource.
  [[nodiscard]] Json patch() const;
};

/// Under a brake, the old server that is to go next, where a controller replaces several one at a time.
struct Turn {
  const api::Pod* pod = nullptr;
  const api::Pod* last_successor = nullptr;  // Of the pod that went before it. It must work first.
  bool is_due = false;                       // Once let go, the pod would be deleted at once.
  Json release;                              // The merge patch for the spec that lets it go.
};

bool is_braked(const api::Metadata& resource);
/// The merge patch that takes the brake and its record off the resource.
Json patch_to_lift_brake(const api::Metadata& resource);
/// A brake is no part of what the user asked for, so it is read as lifted. Its record stays.
void hide_brake(api::Object& resource);

}  // namespace sparkops::model
