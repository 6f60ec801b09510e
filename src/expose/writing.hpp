#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/expose/expose.hpp"

/// Taking the steps of `expose` and `unexpose`.
namespace sparkops::expose {

bool is_about(const model::Step& step, const Options& options);
/// Adds the step to the plan, in place of any step that was held back for the same object.
void record_step(const model::Step& step, model::Plan& plan);
void await_controller(const cluster::Session& session, std::string_view to);

/// Holds back the steps for the pods' ConfigMaps and Services unless the user may take them all. `rollout` takes them
/// later.
void hold_back_forbidden_support(kube::Client& client, model::Plan& plan);
/// All of it is tried as a dry run first, so that a refusal leaves nothing half done. The route config goes before the
/// routes, so that the next run finishes what a killed one began.
void write_all(const cluster::Session& session, const model::Snapshot& snapshot,
               const std::optional<api::Object>& stored_holder, const model::Plan& plan, bool only_check);
/// Takes the steps that a controller's answer makes due, such as deleting the route that a new one replaces, and
/// records them in `plan`. Returns the resource as it is then.
judge::Resource follow_through(const cluster::Session& session, judge::Resource resource, const Options& options,
                               Duration patience, model::Plan& plan);

}  // namespace sparkops::expose
