#include "sparkops/drift/copies.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::drift {
namespace {

/// The part of `live` that `wanted` speaks of. A list of another length is kept whole.
Json part_like(const Json& live, const Json& wanted) {
  if (live.is_object() && wanted.is_object()) {
    Json part = Json::object();
    for (const auto& [key, value] : json::fields(wanted)) part[key] = part_like(json::member(live, key), value);
    return part;
  }
  if (!live.is_array() || !wanted.is_array() || live.size() != wanted.size()) return live;
  Json part = Json::array();
  for (std::size_t index = 0; index < live.size(); ++index) part.push_back(part_like(live[index], wanted[index]));
  return part;
}

/// The ports of a Service are in no order.
Json with_sorted_ports(Json spec) {
  if (json::member(spec, "ports").is_array())
    std::ranges::sort(spec["ports"].get_ref<Json::array_t&>(), {},
                      [](const Json& port) { return json::integer(port, "port"); });
  return spec;
}

std::string type_of(const Json& service) {
  const std::string type = json::text(service, "spec.type");
  return type.empty() ? "ClusterIP" : type;
}

bool has_port(const Json& service, int number) {
  return std::ranges::any_of(json::list(service, "spec.ports"),
                             [&](const Json& port) { return json::integer(port, "port") == number; });
}

std::string described(const std::vector<model::Change>& changes) {
  std::vector<std::string> fields;
  for (const model::Change& change : changes) fields.push_back(change.field);
  return text::join(fields);
}

}  // namespace

std::vector<model::Change> changes_to_copy(const api::Object& live, const Json& wanted) {
  Json asked = {{"spec", with_sorted_ports(json::member(wanted, "spec"))}};
  if (live.type == api::types::service) asked["spec"]["type"] = type_of(wanted);
  for (const char* map : {"labels", "annotations"})
    asked["metadata"][map] = json::fields(wanted, fmt::format("metadata.{}", map));
  Json whole = live.body;
  whole["spec"] = with_sorted_ports(json::member(live.body, "spec"));
  Json has = part_like(whole, asked);

  // What was removed since: an annotation that came with the object, or a whole field of a route.
  const auto creator = std::ranges::find_if(live.meta.writers, &api::Writer::wrote_spec);
  for (const auto& [key, value] : live.meta.annotations) {
    if (creator != live.meta.writers.end() && std::ranges::count(creator->annotations, key) > 0)
      has["metadata"]["annotations"][key] = value;
  }
  for (const auto& [key, value] : json::fields(whole, "spec")) {
    if (live.type != api::types::service && key != "ingressClassName") has["spec"].emplace(key, value);
  }
  has["data"] = json::member(live.body, "data");
  asked["data"] = json::member(wanted, "data");
  return model::changes_between(has, asked);
}

void hold_for_user(const api::Object& live, std::vector<model::Change> changes, const model::Refusal& refusal,
                   model::Assessment& assessment) {
  assessment.steps.push_back({.target = live.ref(),
                              .operation = model::Patch{live.meta.uid},
                              .changes = std::move(changes),
                              .reasons = {refusal.cause},
                              .held_back = "for you. " + refusal.hint});
  assessment.unfollowed_edits.push_back(refusal);
}

void check_service(const model::Snapshot& snapshot, const api::Object& live, const Json& wanted,
                   const std::string& operator_name, int vital_port, model::Assessment& assessment) {
  if (snapshot.wanted.meta.generation == 1 && snapshot.pending_spec.is_null()) return;
  Json asked = wanted;
  // `mend_selector` handles the selector. The other two follow from the type and the operator's own configuration.
  for (const char* field : {"spec.selector", "spec.clusterIP", "spec.publishNotReadyAddresses"})
    json::erase(asked, field);
  for (const auto& [key, value] : json::fields(wanted, "spec.selector")) asked["metadata"]["labels"].erase(key);
  std::vector<model::Change> changes = changes_to_copy(live, asked);
  const std::string name = json::text(wanted, "metadata.name");
  if (name != live.meta.name) changes.insert(changes.begin(), model::change("metadata.name", live.meta.name, name));
  if (changes.empty()) return;

  const std::string removal = fmt::format("kubectl delete service {} -n {}", live.meta.name, live.meta.ns);
  const model::Refusal refusal{
      fmt::format("{} never updates {}, which differs from the spec in {}", operator_name, live.ref().brief(),
                  described(changes)),
      (snapshot.pending_spec.is_null() ? "To have the Service recreated, run: "
                                       : "To have the Service recreated, store the spec with kubectl, then run: ") +
          removal};
  const bool changed_by_hand = std::ranges::count_if(live.meta.writers, &api::Writer::wrote_spec) > 1 &&
                               live.meta.writer(product_name) == nullptr;
  // Pods reach a headless Service on any port.
  const bool cuts_off = has_port(wanted, vital_port) && !has_port(live.body, vital_port) &&
                        json::text(live.body, "spec.clusterIP") != "None";
  if (name != live.meta.name || cuts_off || (type_of(live.body) != type_of(wanted) && !changed_by_hand))
    return hold_for_user(live, std::move(changes), refusal, assessment);
  assessment.notes.push_back(model::warning(refusal.cause + ". " + refusal.hint));
}

void mend_selector(const api::Object& live, const Json& wanted_service, const model::PodTemplate& server,
                   model::Assessment& assessment) {
  const StringMap next = json::string_map(server.pod, "metadata.labels");
  const StringMap asked = json::string_map(wanted_service, "spec.selector");
  const bool is_as_made = std::ranges::count_if(live.meta.writers, &api::Writer::wrote_spec) == 1;
  std::optional<model::Step> step;
  for (const auto& [key, value] : json::string_map(live.body, "spec.selector")) {
    // A label that we do not know of may be a webhook's, unless the operator had it from an earlier spec.
    if (next.contains(key) ? next.at(key) == value : asked.contains(key) || !is_as_made) continue;
    if (!step) step = {.target = live.ref(), .operation = model::Patch{live.meta.uid}};
    std::get<model::Patch>(step->operation).patch["spec"]["selector"][key] = nullptr;
    step->changes.push_back(model::change(json::child_path("spec.selector", key), value, nullptr));
    step->reasons.push_back(fmt::format("it selects nothing: it asks for {} {}, and the {} is {}", key, value,
                                        server.set, next.contains(key) ? next.at(key) : "without it"));
  }
  if (step) assessment.steps.push_back(std::move(*step));
}

}  // namespace sparkops::drift
