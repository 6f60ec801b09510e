#include "sparkops/model/spelling.hpp"

#include <algorithm>

#include "sparkops/base/quantity.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::model {
namespace {

/// Whether the field is a map of strings, in which an entry counts even with an empty value.
bool is_map_of_strings(std::string_view field) {
  return field.ends_with("Annotations") || field.ends_with("Labels") ||
         text::is_one_of(
             field, {"annotations", "clusterSelector", "envVars", "hadoopConf", "labels", "metadata", "nodeSelector",
                     "options", "rayStartParams", "resources", "selector", "sparkConf", "volumeAttributes"});
}

/// Whether the field is a *string in Go, for which "" differs from unset. Few are.
bool is_string_pointer(std::string_view field) {
  return text::is_one_of(
      field, {"batchScheduler", "coreLimit", "coreRequest", "hadoopConfigMap", "javaOptions", "mainApplicationFile",
              "mainClass", "managedBy", "memory", "memoryLimit", "memoryOverhead", "memoryOverheadFactor", "podName",
              "proxyUser", "runtimeClassName", "sparkConfigMap", "storageClassName"});
}

/// Most flags and numbers are pointers in Go. These are plain values, so false or 0 is the same as unset.
bool is_plain_flag(std::string_view field) {
  return text::is_one_of(field, {"enabled", "excludeHeadPodFromServeSvc", "hostIPC", "hostNetwork", "hostPID", "paused",
                                 "publishNotReadyAddresses", "readOnly", "shutdownAfterJobFinishes", "stdin",
                                 "stdinOnce", "suspend", "tty"});
}

bool is_plain_number(std::string_view field) {
  return text::is_one_of(
      field, {"failureThreshold", "hostPort", "initialDelaySeconds", "minReadySeconds", "nodePort", "periodSeconds",
              "successThreshold", "timeoutSeconds", "ttlSeconds", "ttlSecondsAfterFinished"});
}

/// An empty list or object is the same as none, but an empty selector selects everything. An emptyDir is what a volume
/// with no source gets.
bool are_both_empty(std::string_view field, const Json& wanted, const Json& stored) {
  const bool means_by_presence =
      (field.ends_with("Selector") && !is_map_of_strings(field)) || (field == "emptyDir" && !wanted.is_null());
  return json::is_blank(wanted) && json::is_blank(stored) && !means_by_presence;
}

/// The stored item that `wanted` takes the place of: by its name, or else by its position.
const Json& counterpart(const Json& wanted, std::size_t index, const Json& stored) {
  static const Json none;
  for (const char* key : {"name", "groupName"}) {
    const auto has_name = [&](const Json& item) { return json::member(item, key) == json::member(wanted, key); };
    if (!wanted.contains(key) || (index < stored.size() && has_name(stored[index]))) continue;
    const auto found = std::ranges::find_if(json::list(stored), has_name);
    return found == json::list(stored).end() ? none : *found;
  }
  return index < stored.size() ? stored[index] : none;
}

bool is_object_or_none(const Json& value) {
  return value.is_object() || value.is_null();
}

Json respell(std::string_view field, const Json& wanted, const Json& stored);

Json respell_field(std::string_view parent, std::string_view key, const Json& wanted, const Json& stored) {
  const auto amount = is_quantity(parent, key) ? Quantity::from_json(wanted) : std::nullopt;
  const bool is_same = (amount && amount == Quantity::from_json(stored)) ||
                       (is_omitted(parent, key, wanted) && is_omitted(parent, key, stored));
  return is_same ? stored : respell(key, wanted, stored);
}

Json respell_fields(std::string_view parent, const Json& wanted, const Json& stored) {
  Json::object_t result = json::fields(wanted);
  result.insert(json::fields(stored).begin(), json::fields(stored).end());
  for (auto& [key, value] : result)
    value = respell_field(parent, key, json::member(wanted, key), json::member(stored, key));
  std::erase_if(result, [&](const auto& entry) {
    return entry.second.is_null() && !(stored.contains(entry.first) && stored[entry.first].is_null());
  });
  return result;
}

Json respell(std::string_view field, const Json& wanted, const Json& stored) {
  if (wanted == stored || are_both_empty(field, wanted, stored)) return stored;
  if (wanted.is_array() && stored.is_array()) {
    Json items = wanted;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Json& old = counterpart(wanted[index], index, stored);
      if (wanted[index].is_object() && old.is_object()) items[index] = respell(field, wanted[index], old);
    }
    return items;
  }
  if (!is_object_or_none(wanted) || !is_object_or_none(stored)) return wanted;
  const Json result = respell_fields(field, wanted, stored);
  if (result == stored ? !stored.empty() : are_both_empty(field, result, stored)) return stored;
  // What comes or goes as a whole has no other spelling to take.
  return wanted.is_null() || stored.is_null() ? wanted : result;
}

}  // namespace

bool is_quantity(std::string_view parent, std::string_view key) {
  return text::is_one_of(parent, {"limits", "requests", "overhead"}) ||
         text::is_one_of(key, {"sizeLimit", "divisor", "storage"});
}

bool is_omitted(std::string_view parent, std::string_view key, const Json& value) {
  if (text::is_one_of(parent, {"driver", "executor"})) return value.is_null();  // Kubeflow's are all pointers.
  if (value.is_string()) return json::text(value).empty() && !is_map_of_strings(parent) && !is_string_pointer(key);
  return value.is_null() || (value == false && is_plain_flag(key)) || (value == 0 && is_plain_number(key));
}

Json without_omitted(Json value, std::string_view field) {
  if (value.is_object())
    std::erase_if(value.get_ref<Json::object_t&>(),
                  [&](const auto& entry) { return is_omitted(field, entry.first, entry.second); });
  if (!value.is_structured()) return value;
  for (auto child = value.begin(); child != value.end(); ++child)
    *child = without_omitted(std::move(*child), value.is_object() ? std::string_view(child.key()) : field);
  return value;
}

Json spelt_like(const Json& wanted, const Json& stored) {
  return respell("", wanted, stored);
}

}  // namespace sparkops::model
