#include "kinds/deployment/holding.hpp"

#include <algorithm>

#include "kinds/deployment/controller.hpp"
#include "sparkops/api/names.hpp"

namespace sparkops::deployment {
namespace {

Json template_of(const api::Object& object) {
  StringMap labels = json::string_map(object.body, "spec.template.metadata.labels");
  labels.erase(template_hash_label);
  return Json::array({labels, json::string_map(object.body, "spec.template.metadata.annotations"),
                      json::at(object.body, "spec.template.spec")});
}

}  // namespace

std::string ReplicaSetHolding::owner_of(const api::Pod& pod) const {
  return is_server_of(snapshot_.wanted, pod) ? replica_set_of(snapshot_.wanted, pod) : "";
}

Json ReplicaSetHolding::patch_for(const api::Object& owner, bool is_held) const {
  // Kubernetes gives a ReplicaSet the labels of its template, so those are what comes back.
  Json labels = Json::object();
  for (const auto& [key, value] : json::string_map(owner.body, "spec.template.metadata.labels"))
    labels[key] = is_held && key != template_hash_label ? Json() : Json(value);
  // The Deployment stays its owner, so that it is still deleted with that.
  Json::array_t owners = json::list(owner.body, "metadata.ownerReferences");
  for (Json& one : owners) {
    if (json::text(one, "uid") == snapshot_.wanted.meta.uid) one["controller"] = !is_held;
  }
  Json patch = {{"metadata", {{"labels", std::move(labels)}, {"ownerReferences", std::move(owners)}}}};
  // Of two ReplicaSets with its template, a Deployment would keep the older, and delete the one that has the clients.
  if (!is_held && template_of(owner) == template_of(snapshot_.stored.value()))
    patch["spec"]["template"]["metadata"]["annotations"][api::keys::superseded] = "true";
  return patch;
}

StringMap ReplicaSetHolding::pin_to(const std::string& owner) const {
  return {{template_hash_label, owner.substr(owner.rfind('-') + 1)}};
}

bool ReplicaSetHolding::is_retired(const api::Pod& pod) const {
  return hold_ && !hold_->gets_new_clients && std::ranges::any_of(snapshot_.pods, [&](const api::Pod& server) {
           return (&server == &pod || pod.meta.owned_by(server.meta.uid)) && owner_of(server) == hold_->owner;
         });
}

bool ReplicaSetHolding::keeps_clients(const api::Pod& pod) const {
  return hold_ && hold_->gets_new_clients && owner_of(pod) == hold_->owner && pod.active() && pod.ready;
}

StringMap ReplicaSetHolding::detour() const {
  const bool serves = std::ranges::any_of(snapshot_.pods, [&](const api::Pod& pod) { return keeps_clients(pod); });
  return serves ? pin_to(hold_->owner) : StringMap();
}

}  // namespace sparkops::deployment
