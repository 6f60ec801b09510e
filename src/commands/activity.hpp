#pragma once

#include "sparkops/commands/context.hpp"
#include "sparkops/view/activity.hpp"

namespace sparkops::commands {

/// What each resource's servers said, at the resource's index. One that has an error is Unknown.
struct Answers {
  std::vector<view::Activity> activities;
  std::vector<std::optional<Error>> errors;
};

Answers ask_servers(Context& context, std::vector<judge::Resource>& resources);
view::Activity activity_of(kube::Client& client, const judge::Resource& resource, const config::Settings& settings);

}  // namespace sparkops::commands
