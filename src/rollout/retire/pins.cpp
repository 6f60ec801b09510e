#include "rollout/retire/pins.hpp"

#include <algorithm>

#include "rollout/handover/services.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::rollout {
namespace {

void patch_selector(Run& run, const api::Object& service, const Json& selector) {
  run.client().patch(service.ref(), kube::PatchFormat::Merge,
                     {{"metadata", {{"uid", service.meta.uid}}}, {"spec", {{"selector", selector}}}});
}

}  // namespace

void pin_services(Run& run, const api::Pod& server, const StringMap& pin) {
  for (const api::Object* service : routed_services(run.current(), server)) {
    if (pin.empty() || service->meta.owned_by(run.owner().meta.uid)) continue;
    patch_selector(run, *service, pin);
    run.report("Pinned", service->ref().brief() + " leads only to the old server, until that has no live session");
  }
}

void move_pin(Run& run, const StringMap& pin, const StringMap& next) {
  if (pin.empty()) return;
  Json change = next;
  for (const auto& [key, value] : pin) change.emplace(key, nullptr);
  for (const api::Object& service :
       run.client().list({api::types::service, run.ref().ns}).value_or(std::vector<api::Object>())) {
    if (std::ranges::includes(json::string_map(service.body, "spec.selector"), pin))
      patch_selector(run, service, change);
  }
  run.cache.reread_related_objects();
}

}  // namespace sparkops::rollout
