#pragma once

#include "rollout/stages.hpp"
#include "sparkops/judge/suspension.hpp"

/// What `suspend` and `resume` do alike.
namespace sparkops::rollout {

/// Refuses a resource that was named, and skips one of many.
[[noreturn]] void decline(const Run& run, const model::Refusal& why);
/// The rights for the write, and for what the plan then asks.
std::vector<kube::Access> rights_to_become(const Run& run, const judge::Resource& next);

/// Writes the field and the record of `next` in one patch, unless someone has edited the resource since the view was
/// made, or `is_still_right` says no by then. Either way the next poll has a new view, which tells how it went.
void store_field(Run& run, const judge::Resource& next, const std::function<bool()>& is_still_right = {});
/// Removes the record.
void forget_suspension(Run& run);

}  // namespace sparkops::rollout
