#include "rollout/shortcuts.hpp"

#include "sparkops/base/interrupt.hpp"
#include "sparkops/engine/apply.hpp"

namespace sparkops::rollout {

Shortcuts::~Shortcuts() {
  close();
}

void Shortcuts::open(const engine::Reconciliation& pass) {
  if (std::exchange(tried_, true)) return;
  const interrupt::Shield shield;
  for (const route::Shortcut& shortcut : pass.routes.shortcuts) {
    Json service = shortcut.service;
    service["metadata"]["annotations"].update(shortcut.annotations);
    if (!try_apply(service)) continue;
    to_restore_.push_back(shortcut.service);
    engine::report(session_, pass.snapshot().resource, "RoutedEarly",
                   "opened " + api::ref_of(api::types::service, service).brief() + " ahead of the pod's probe");
  }
}

void Shortcuts::close() {
  const interrupt::Shield shield;
  for (const Json& service : std::exchange(to_restore_, {})) try_apply(service);
}

bool Shortcuts::try_apply(const Json& service) {
  try {
    session_.client.apply(api::types::service, service, {.force = true});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace sparkops::rollout
