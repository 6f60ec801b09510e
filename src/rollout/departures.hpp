#pragma once

#include <set>

#include "sparkops/judge/reconcile.hpp"

/// What a plan means for the pods, as the checks and the machine both read it.
namespace sparkops::rollout {

/// A pod that may hold work, and that the plan takes away or has the operator replace.
struct Departure {
  const model::Step* step;
  const judge::JudgedSet* set;
  const api::Pod* pod;
};
std::vector<Departure> departures(const judge::Reconciliation& reconciliation);
/// Those of a removed group go last.
int wave_of(const Departure& departure);
/// The running server that it replaces, if it does.
const api::Pod* replaced_server(const judge::Reconciliation& reconciliation);

/// The sets that get new pods: those replaced or created, and with a new server all of them.
std::set<std::string> changing_sets(const judge::Reconciliation& reconciliation);
/// Whether it replaces a pod that runs, or hands a controller a spec for new ones.
bool is_worth_a_trial(const judge::Reconciliation& reconciliation);
bool stores_resource(const model::Plan& plan);
bool has_steps_to_take(const model::Plan& plan);

/// Admission may insist on an owner, and the pod's real one may not exist yet.
Json with_some_owner(Json pod, const api::Object& resource);

}  // namespace sparkops::rollout
