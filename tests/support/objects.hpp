#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/judge/reconcile.hpp"

namespace sparkops::testing {

/// The one document in `text`.
Json yaml(std::string_view text);
Json load_value(const std::filesystem::path& path);
/// The objects in a file. Tests run at the top of the checkout.
std::vector<Json> load_objects(const std::filesystem::path& path);

/// What hack/capture.sh saved of "connect" or "ray", in $SPARKOPS_CAPTURED or
/// build/captured.
std::filesystem::path captured_path(const std::string& example);
/// What Apache's operator made, which cannot run in the lab. It is in $SPARKOPS_SHARED, or `shared` beside the
/// checkout.
std::filesystem::path captured_from_apache();
bool running_in_ci();

/// What `observe` would make of a cluster that holds `objects`, for the resource called `name` (or the first).
judge::Resource resource_of(const model::Kind& kind, const std::vector<Json>& objects, model::OperatorMode mode,
                            std::string_view name = {});
/// Stores a JSON merge patch to the resource's spec, as `kubectl patch` would.
void patch_spec(judge::Resource& resource, const Json& patch);

/// The pods that a rollout would replace after that patch, given as YAML.
std::size_t restarts_after(judge::Resource resource, std::string_view patch);

/// The resource with the pods that we would make for its spec, running and Ready, and with no stamp.
judge::Resource started(judge::Resource resource);
/// The resource in examples/NAME.yaml, started under an operator.
judge::Resource running_example(const model::Kind& kind, const std::string& name);
/// Adds an object, given as YAML, to what the namespace holds.
void add_related(judge::Resource& resource, const api::Type& type, std::string_view object);
void change_pod(api::Pod& pod, const std::function<void(Json&)>& change);
/// Records route configs, given as the YAML of our annotation's "endpoints".
void route_config(judge::Resource& resource, const std::string& endpoints);
void set_defaults(judge::Resource& resource, const StringMap& values);

}  // namespace sparkops::testing

/// Skips a test where that capture is missing, except in CI, where it fails.
#define REQUIRE_CAPTURE(path)                                                      \
  if (!std::filesystem::exists(path)) {                                            \
    ASSERT_FALSE(::sparkops::testing::running_in_ci()) << (path) << " is missing"; \
    GTEST_SKIP() << (path) << " is missing; see CONTRIBUTING.md";                  \
  }                                                                                \
  static_assert(true)
