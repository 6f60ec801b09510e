#pragma once

#include "sparkops/judge/losses.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/model/abilities.hpp"

/// The configs of lost applications are kept in a Secret, because they can hold credentials.
namespace sparkops::rollout {

model::Applications read_kept_applications(kube::Client& client, const api::Object& resource);

/// Keeps a config for each of the losses, from `present` where that has it. With none to keep, there is no Secret.
void keep_applications(kube::Client& client, const api::Object& resource, const judge::Losses& losses,
                       const model::Applications& present);

}  // namespace sparkops::rollout
