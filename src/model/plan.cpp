#include "sparkops/model/plan.hpp"

#include <algorithm>
#include <array>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/match.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::model {
namespace {

const Json no_manifest;

/// The live labels or annotations that are our business: those that we want, and those that we once set.
Json our_entries(const StringMap& live, const Json& wanted, const api::Metadata& meta,
                 std::vector<std::string> api::Writer::* written) {
  Json entries = Json::object();
  for (const auto& [key, value] : live) {
    const bool ours = std::ranges::any_of(meta.writers, [&, name = key](const api::Writer& writer) {
      return writer.manager == product_name && std::ranges::find(writer.*written, name) != (writer.*written).end();
    });
    if (ours || wanted.contains(key)) entries[key] = value;
  }
  return entries;
}

/// The fields of a Service's spec that we set. The API server fills in most of the others.
Json our_service_spec(const Json& live, const Json& wanted) {
  Json spec = {{"publishNotReadyAddresses", json::member(live, "publishNotReadyAddresses")}};
  for (const auto& [key, value] : json::fields(wanted)) spec[key] = json::member(live, key);
  spec["ports"] = Json::array();
  for (const Json& port : json::list(wanted, "ports")) {
    const Json::array_t& ports = json::list(live, "ports");
    const auto found = std::ranges::find_if(
        ports, [&](const Json& other) { return json::at(other, "port") == json::at(port, "port"); });
    if (found == ports.end()) continue;
    Json& kept = spec["ports"].emplace_back();
    for (const auto& [key, value] : json::fields(port)) kept[key] = json::member(*found, key);
  }
  return spec;
}

Json our_part(const api::Object& live, const Json& wanted) {
  Json part = api::new_manifest(live.ref());
  part["metadata"]["labels"] =
      our_entries(live.meta.labels, json::at(wanted, "metadata.labels"), live.meta, &api::Writer::labels);
  part["metadata"]["annotations"] = our_entries(live.meta.annotations, json::at(wanted, "metadata.annotations"),
                                                live.meta, &api::Writer::annotations);
  const Json& owners = json::at(wanted, "metadata.ownerReferences");
  const bool same_owner = json::list(owners).empty() || live.meta.owned_by(json::text(owners.front(), "uid"));
  part["metadata"]["ownerReferences"] = same_owner ? owners : json::at(live.body, "metadata.ownerReferences");
  const Json& spec = json::member(live.body, "spec");
  part["spec"] = live.type == api::types::service ? our_service_spec(spec, json::member(wanted, "spec")) : spec;
  part["data"] = json::member(live.body, "data");
  return json::without_blanks(std::move(part));
}

/// An object without its name, its owner and our bookkeeping.
Json what_it_says(const Json& manifest) {
  StringMap annotations = json::string_map(manifest, "metadata.annotations");
  std::erase_if(annotations, [](const auto& entry) { return entry.first.starts_with(api::keys::prefix); });
  return {{"metadata", {{"annotations", annotations}}}, {"spec", json::member(manifest, "spec")}};
}

}  // namespace

Action Step::action() const {
  return match(
      operation, [](const Creation&) { return Action::Create; }, [](const Update&) { return Action::Update; },
      [](const Patch&) { return Action::Update; }, [](const Deletion&) { return Action::Delete; },
      [](const Replacement&) { return Action::Replace; });
}

std::int64_t Step::count() const {
  const auto* creation = std::get_if<Creation>(&operation);
  return creation != nullptr ? creation->count : 1;
}

std::string Step::uid() const {
  return match(operation, [](const Creation&) { return std::string(); }, [](const auto& other) { return other.uid; });
}

const Json& Step::live() const {
  if (const auto* update = std::get_if<Update>(&operation)) return update->live;
  const auto* deletion = std::get_if<Deletion>(&operation);
  return deletion != nullptr ? deletion->live : no_manifest;
}

const Json& Step::desired() const {
  if (const auto* update = std::get_if<Update>(&operation)) return update->desired;
  const auto* creation = std::get_if<Creation>(&operation);
  return creation != nullptr ? creation->desired : no_manifest;
}

Step create_step(const api::Type& type, Json desired, Part part, std::string reason) {
  api::Ref target = api::ref_of(type, desired);
  return {.target = std::move(target),
          .operation = Creation{std::move(desired)},
          .part = part,
          .reasons = {std::move(reason)}};
}

Step update_step(const api::Object& live, Json desired, Part part, std::vector<Change> changes) {
  return {.target = live.ref(),
          .operation = Update{live.meta.uid, live.body, std::move(desired)},
          .part = part,
          .changes = std::move(changes)};
}

Step delete_step(const api::Object& live, Part part, std::string reason) {
  return {.target = live.ref(),
          .operation = Deletion{live.meta.uid, live.body},
          .part = part,
          .reasons = {std::move(reason)}};
}

Step patch_step(const api::Ref& target, const std::string& uid, Json patch, Change change, std::string reason) {
  return {.target = target,
          .operation = Patch{uid, std::move(patch)},
          .changes = {std::move(change)},
          .reasons = {std::move(reason)}};
}

std::optional<Step> sync_step(const Manifest& wanted, const api::Object* live, Part part) {
  if (live == nullptr) {
    Step step = create_step(wanted.type, wanted.body, part, "it does not exist");
    if (part == Part::Route) step.changes = changes_between(nullptr, what_it_says(wanted.body));
    return step;
  }
  Json ours = our_part(*live, wanted.body);
  std::vector<Change> changes = changes_between(ours, wanted.body);
  if (changes.empty()) return std::nullopt;
  Json removals;
  for (const auto& [key, value] : json::fields(ours, "spec")) {
    if (!json::at(wanted.body, "spec").contains(key)) removals["spec"][key] = nullptr;
  }
  return Step{.target = live->ref(),
              .operation = Update{live->meta.uid, std::move(ours), wanted.body, std::move(removals)},
              .part = part,
              .changes = std::move(changes)};
}

void throw_first(const api::Ref& resource, const std::vector<Refusal>& refusals) {
  if (!refusals.empty()) throw Error(Fault::Refused, resource.str(), refusals.front().cause, refusals.front().hint);
}

std::string Doubt::str(bool is_public) const {
  const Change first = (is_public ? change.in_public() : change.as_shown()).front();
  return fmt::format("{}: {} is {} on the pod and {} in the spec, and {}. It counts as {}, and would be settled by {}",
                     set, first.field, first.before.value_or("unset"), first.after.value_or("unset"), change.evidence,
                     presumed ? "drift" : "in sync", settled_by);
}

std::size_t Plan::restarts() const {
  return static_cast<std::size_t>(std::ranges::count_if(steps, &Step::replaces));
}

std::string_view name_of(Action action) {
  constexpr std::array names{"create", "update", "delete", "replace"};
  return names.at(static_cast<std::size_t>(action));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"same", "differs", "unknown"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(OperatorMode mode) {
  return mode == OperatorMode::Present ? "present" : "absent";
}

}  // namespace sparkops::model
