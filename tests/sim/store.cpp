#include "sim/store.hpp"

#include <algorithm>
#include <ranges>

#include "sparkops/base/format.hpp"

namespace sparkops::sim {
namespace {

/// The field by which Kubernetes tells the items of a pod's list apart. Empty for a list that is owned whole.
std::string merge_key_of(const Json& item) {
  for (const char* key : {"containerPort", "mountPath", "name"}) {
    if (item.contains(key)) return key;
  }
  return {};
}

Json field_set_of(const Json& value) {
  Json set = Json::object();
  for (const auto& [key, below] : json::fields(value)) set["f:" + key] = field_set_of(below);
  for (const Json& item : json::list(value)) {
    if (const std::string key = merge_key_of(item); !key.empty())
      set["k:" + json::dump({{key, item[key]}})] = field_set_of(item);
  }
  return set;
}

Json changed_fields(const Json& before, const Json& after) {
  Json set = Json::object();
  for (const auto& [key, below] : json::fields(after)) {
    if (below != json::member(before, key)) set["f:" + key] = changed_fields(json::member(before, key), below);
  }
  return set;
}

/// The managedFields of one write. Only `data`, a new pod and a change get every field: the product reads no others.
Json written_fields(const std::string& plural, const Json& before, const Json& after) {
  Json set = Json::object();
  for (const char* section : {"spec", "status", "data"}) {
    const Json& value = json::member(after, section);
    const bool in_full = section == std::string_view("data") || (plural == "pods" && before.is_null());
    const bool is_edit = section == std::string_view("spec") && !before.is_null();
    const Json& old = json::member(before, section);
    if (value == old) continue;
    set[fmt::format("f:{}", section)] = in_full   ? field_set_of(value)
                                        : is_edit ? changed_fields(old, value)
                                                  : Json::object();
  }
  for (const std::string section : {"labels", "annotations"}) {
    for (const auto& [key, value] : json::fields(after, "metadata." + section)) {
      if (value != json::member(json::at(before, "metadata." + section), key))
        set["f:metadata"]["f:" + section]["f:" + key] = Json::object();
    }
  }
  return set;
}

std::shared_ptr<const Json> with_write(const Object& before, const std::string& manager, const Json& fields, Time now) {
  Json entries = before ? *before->managed_fields : Json::array();
  const std::string subresource = before && fields.contains("f:status") ? "status" : "";
  auto entry = std::find_if(entries.begin(), entries.end(), [&](const Json& other) {
    return json::text(other, "manager") == manager && json::text(other, "subresource") == subresource;
  });
  if (entry == entries.end()) entry = entries.insert(entry, Json{{"manager", manager}, {"subresource", subresource}});
  (*entry)["time"] = format_time(now);
  (*entry)["fieldsV1"].update(fields, true);
  return std::make_shared<const Json>(std::move(entries));
}

std::string text_of(const Version& version) {
  constexpr std::string_view metadata = R"("metadata":{)";
  std::string text = json::dump(version.body);
  // The first match is the object's own metadata: only apiVersion, data and kind sort before it, and they hold text.
  return text.insert(text.find(metadata) + metadata.size(),
                     R"("managedFields":)" + json::dump(*version.managed_fields) + ",");
}

}  // namespace

Object Contents::get(std::string_view plural, const std::string& name) const {
  const auto found = objects.find({std::string(plural), name});
  return found == objects.end() ? nullptr : found->second;
}

std::vector<Object> Contents::list(std::string_view plural) const {
  std::vector<Object> found;
  for (auto at = objects.lower_bound({std::string(plural), ""}); at != objects.end() && at->first.first == plural; ++at)
    found.push_back(at->second);
  return found;
}

Contents Store::as_of(Time time) const {
  Contents past = contents_;
  for (; past.version > first_version_ && change_after(past.version - 1)->time > time; --past.version) {
    const Change& change = *change_after(past.version - 1);
    const std::pair key(change.object()->plural, change.object()->name);
    past.objects.erase(key);
    if (change.before) past.objects[key] = change.before;
  }
  return past;
}

Object Store::latest(const Object& object) const {
  const Object found = contents_.get(object->plural, object->name);
  return found && found->uid == object->uid ? found : nullptr;
}

const Change* Store::change_after(std::size_t version) const {
  return version < contents_.version ? &changes_.at(version - first_version_) : nullptr;
}

Object Store::write(const std::string& plural, Json body, const std::string& manager) {
  static const Json nothing;
  const std::size_t version = contents_.version + 1;
  Json& metadata = body["metadata"];
  metadata.erase("managedFields");
  metadata.emplace("name", fmt::format("{}{:05}", json::text(metadata, "generateName"), version));
  metadata.emplace("namespace", "default");
  if (plural == "services") body["spec"].emplace("type", "ClusterIP");
  Object before = contents_.get(plural, json::text(metadata, "name"));
  if (before) {
    for (const char* key : {"uid", "creationTimestamp", "generation", "resourceVersion"})
      metadata[key] = before->body["metadata"][key];
    if (body == before->body) return before;
  } else {
    metadata.update({{"uid", fmt::format("uid-{}", version)}, {"creationTimestamp", format_time(timeline_.now())}});
  }
  const Json fields = written_fields(plural, before ? before->body : nothing, body);
  if (!before || fields.contains("f:spec"))
    metadata["generation"] = json::integer(metadata, "generation").value_or(0) + 1;
  metadata["resourceVersion"] = std::to_string(version);

  Version after{plural, json::text(metadata, "name"), json::text(metadata, "uid"), json::string_map(metadata, "labels"),
                metadata.contains("deletionTimestamp")};
  after.body = std::move(body);
  after.managed_fields =
      manager.empty() ? before->managed_fields : with_write(before, manager, fields, timeline_.now());
  after.text = text_of(after);
  Object written = std::make_shared<const Version>(std::move(after));
  commit({timeline_.now(), before, written});
  return written;
}

void Store::patch(const Object& object, const Json& patch, const std::string& manager) {
  const Object present = latest(object);
  if (!present) return;
  Json body = present->body;
  body.merge_patch(patch);
  write(present->plural, std::move(body), manager);
}

void Store::remove(const Object& object, std::optional<std::int64_t> grace_seconds) {
  const Object present = latest(object);
  if (!present || present->is_deleting) return;
  if (json::text(present->body, "spec.nodeName").empty()) return erase(present);
  const std::int64_t own = json::integer(present->body, "spec.terminationGracePeriodSeconds").value_or(30);
  patch(present,
        {{"metadata",
          {{"deletionTimestamp", format_time(timeline_.now())},
           {"deletionGracePeriodSeconds", grace_seconds.value_or(own)}}}},
        "");
}

void Store::erase(const Object& object) {
  if (const Object present = latest(object)) commit({timeline_.now(), present, nullptr});
}

void Store::commit(const Change& change) {
  const std::pair key(change.object()->plural, change.object()->name);
  contents_.objects.erase(key);
  if (change.after) contents_.objects[key] = change.after;
  ++contents_.version;
  changes_.push_back(change);
  for (const auto& listener : listeners_) listener(change);
}

}  // namespace sparkops::sim
