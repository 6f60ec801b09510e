#pragma once

#include <string>
#include <string_view>

#include "sparkops/cluster/session.hpp"

namespace sparkops::bookkeeping {

/// Takes a Support or Route step, and reports it. With `dry_run` the API server checks it and stores nothing.
/// A Create whose name is taken by someone else's object throws Fault::Conflict.
void apply_step(const cluster::Session& session, const api::Object& resource, const model::Step& step,
                bool dry_run = false);

/// Patches the labels and annotations of the object with that uid, and of no later namesake. Returns the stored object.
api::Object patch_metadata(kube::Client& client, const api::Ref& ref, const std::string& uid, const Json& metadata,
                           bool dry_run = false);

/// Reports an action on the terminal, and in an Event on the resource.
void report(const cluster::Session& session, const api::Object& resource, std::string_view reason,
            const std::string& message);
/// Best effort: an Event that cannot be recorded stops nothing.
void record_event(const cluster::Session& session, const api::Object& resource, std::string_view reason,
                  const std::string& message, model::Severity severity = model::Severity::Info);

}  // namespace sparkops::bookkeeping
