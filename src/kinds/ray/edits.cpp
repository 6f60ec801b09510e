#include "kinds/ray/edits.hpp"

#include <algorithm>
#include <limits>

#include "kinds/ray/render.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::ray {
namespace {

constexpr std::array cluster_scale_fields{"suspend", "idleSuspend"};
constexpr std::array group_scale_fields{"replicas", "suspend", "scaleStrategy"};

Json& stored_group(const Spec& spec, Json& stored, const Group& group) {
  return group.is_head ? stored["headGroupSpec"]
                       : stored["workerGroupSpecs"][static_cast<std::size_t>(&group - spec.workers.data())];
}

/// Sidecars and init containers that share the Ray container's image move with it.
void replace_image(Json& group, const std::string& from, const std::string& to) {
  Json& pod = group["template"]["spec"];
  for (const char* list : {"containers", "initContainers"}) {
    if (!pod.contains(list)) continue;
    for (Json& container : pod[list]) {
      if (json::text(container, "image") == from) container["image"] = to;
    }
  }
}

/// KubeRay chooses its probes by rayVersion. Where a tag may be someone's own numbering, the trial has to tell.
void move_version(const Spec& spec, model::SpecEdit& edit) {
  const std::string image =
      json::text(json::list(edit.spec, "headGroupSpec.template.spec.containers").front(), "image");
  const auto stated = model::parse_version(spec.ray_version);
  const auto next = model::parse_version(model::image_tag(image));
  if (!stated || !next || next == stated || image == spec.head.image()) return;
  const auto repository = [](const std::string& name) { return name.substr(0, name.rfind(':', name.find('@'))); };
  const bool tags_are_versions = model::parse_version(model::image_tag(spec.head.image())) == stated &&
                                 repository(image) == repository(spec.head.image());
  if (!tags_are_versions && !text::contains("/" + image, "/rayproject/")) return;
  const std::string version = model::format_version(*next);
  edit.spec["rayVersion"] = version;
  edit.notes.push_back(
      {.text = fmt::format("spec.rayVersion moves with the image, from {} to {}", spec.ray_version, version)});
}

void keep_from_stored(Json& group, const Json& stored_spec) {
  const Json::array_t& groups = json::list(stored_spec, "workerGroupSpecs");
  const auto stored = std::ranges::find_if(
      groups, [&](const Json& other) { return json::at(other, "groupName") == json::at(group, "groupName"); });
  if (stored == groups.end()) return;
  for (const char* key : group_scale_fields) json::copy_if_missing(group, *stored, key);
}

}  // namespace

model::SpecEdit with_image(const Spec& spec, Json stored, const std::string& image, const std::string& group_name) {
  model::SpecEdit edit{.spec = std::move(stored)};
  const std::string head_image = spec.head.image();
  for (const Group* group : spec.groups()) {
    if (group->name == group_name) replace_image(stored_group(spec, edit.spec, *group), group->image(), image);
    if (!group_name.empty()) continue;
    replace_image(stored_group(spec, edit.spec, *group), head_image, image);
    if (group->image() != head_image && group->image() != image) {
      edit.notes.push_back(model::warning(
          fmt::format("group {0} stays on {1}, which is not the head's image; change it with --group {0} --image IMAGE",
                      group->name, group->image())));
    }
  }
  if (group_name.empty() && json::text(edit.spec, "autoscalerOptions.image") == head_image)
    edit.spec["autoscalerOptions"]["image"] = image;
  move_version(spec, edit);
  return edit;
}

model::SpecEdit with_images(const Spec& spec, Json stored, const StringMap& image_by_group) {
  for (const Group* group : spec.groups()) {
    const auto found = image_by_group.find(group->name);
    if (found != image_by_group.end()) replace_image(stored_group(spec, stored, *group), group->image(), found->second);
  }
  model::SpecEdit edit{.spec = std::move(stored)};
  move_version(spec, edit);
  return edit;
}

model::SpecEdit with_group_from(const Spec& spec, Json stored, const Json& earlier, const std::string& group) {
  if (group == spec.head.name) {
    // The version and the autoscaler's image move with the head's image.
    for (const char* key : {"headGroupSpec", "rayVersion"}) {
      stored.erase(key);
      json::copy_if_missing(stored, earlier, key);
    }
    json::erase(stored, "autoscalerOptions.image");
    if (const Json& image = json::at(earlier, "autoscalerOptions.image"); !image.is_null())
      stored["autoscalerOptions"]["image"] = image;
    return {std::move(stored)};
  }
  const auto is_it = [&](const Json& other) { return json::text(other, "groupName") == group; };
  const Json::array_t& earlier_groups = json::list(earlier, "workerGroupSpecs");
  const auto before = std::ranges::find_if(earlier_groups, is_it);
  Json::array_t groups = json::list(stored, "workerGroupSpecs");
  const auto now = std::ranges::find_if(groups, is_it);
  if (before == earlier_groups.end()) {
    if (now == groups.end()) return {std::move(stored)};
    groups.erase(now);
  } else if (now == groups.end()) {
    groups.push_back(*before);
  } else {
    *now = *before;
    for (const char* key : group_scale_fields) now->erase(key);
    keep_from_stored(*now, stored);
  }
  stored["workerGroupSpecs"] = std::move(groups);
  return {std::move(stored)};
}

model::SpecEdit with_token_login(const Spec& spec, Json stored) {
  stored["authOptions"] = {{"mode", "token"}};
  if (const auto version = spec.version(); version && spec.ray_version.empty())
    stored["rayVersion"] = model::format_version(*version);
  // The login is also set in the head's template, so that a tool which reverts only one of the two leaves it on.
  Json& head = stored["headGroupSpec"]["template"];
  Json& container = ray_container(head);
  for (const char* name : {"RAY_AUTH_MODE", "RAY_AUTH_TOKEN"}) model::remove_named(container, "env", name);
  model::add_env(container, "RAY_AUTH_MODE", "token");
  model::add_secret_env(container, "RAY_AUTH_TOKEN", shortened(spec.name), token_key);
  head["metadata"]["labels"][api::keys::login] = "token";
  return {std::move(stored)};
}

model::Import import_spec(const Json& file_spec, const Json& stored_spec, const model::CrdKeeps& keeps) {
  model::Import import{.spec = file_spec};
  for (const char* key : cluster_scale_fields) json::copy_if_missing(import.spec, stored_spec, key);
  if (json::member(file_spec, "workerGroupSpecs").is_array()) {
    for (Json& group : import.spec["workerGroupSpecs"]) keep_from_stored(group, stored_spec);
  }

  const Json& head = json::member(file_spec, "headGroupSpec");
  const auto set_aside = [&](const std::string& key) {
    if (head.contains(key)) import.set_aside.push_back("headGroupSpec." + key);
  };
  // KubeRay drops these when it writes the resource, whatever the CRD says.
  for (const char* key : {"ingressHost", "ingressPath", "ingressPathType", "ingressTLS", "ingressSpec"}) set_aside(key);
  // KubeRay would expose the dashboard with no login and no consent, so a file never makes it create a new Ingress.
  const Json& stored_head = json::member(stored_spec, "headGroupSpec");
  const bool opens = json::boolean(head, "enableIngress").value_or(false) &&
                     !json::boolean(stored_head, "enableIngress").value_or(false);
  const bool needs_strip =
      !text::is_one_of(json::text(head, "ingressOptions.path"), {"", "/"}) && !stored_head.contains("ingressOptions");
  if (opens || needs_strip || !keeps("spec.headGroupSpec.ingressOptions")) set_aside("ingressOptions");
  // enableIngress without the fields that were set aside would make KubeRay answer on every host.
  if (opens || !import.set_aside.empty()) set_aside("enableIngress");
  return import;
}

const Json& group_defaults() {
  static const Json defaults = {{"replicas", 0},
                                {"minReplicas", 0},
                                {"maxReplicas", std::numeric_limits<int>::max()},
                                {"numOfHosts", 1},
                                {"priority", 0}};
  return defaults;
}

Json without_scale(Json spec) {
  for (const char* key : cluster_scale_fields) spec.erase(key);
  if (!spec.contains("workerGroupSpecs")) return spec;
  for (Json& group : spec["workerGroupSpecs"]) {
    for (const char* key : group_scale_fields) group.erase(key);
  }
  return spec;
}

}  // namespace sparkops::ray
