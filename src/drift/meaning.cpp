#include "sparkops/drift/meaning.hpp"

#include <algorithm>

#include "sparkops/base/quantity.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/image.hpp"
#include "sparkops/model/spelling.hpp"

namespace sparkops::drift {
namespace {

/// By "field", or by "parent.field" where the name alone is ambiguous.
const Json& api_defaults() {
  static const Json defaults = Json::parse(R"({
    "spec.restartPolicy": "Always", "spec.terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst",
    "enableServiceLinks": true, "schedulerName": "default-scheduler",
    "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "protocol": "TCP",
    "timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3,
    "httpGet.path": "/", "scheme": "HTTP", "fieldRef.apiVersion": "v1", "divisor": "0",
    "defaultMode": 420, "expirationSeconds": 3600, "volumeMode": "Filesystem"})");
  return defaults;
}

/// Values that mean the same as no value, and that the API server does not fill in.
const Json& idle_values() {
  static const Json values = Json::parse(R"({
    "operator": "Equal", "serviceAccountName": "default", "priority": 0, "preemptionPolicy": "PreemptLowerPriority"})");
  return values;
}

bool says_nothing(const std::string& parent, const std::string& field, const Json& value) {
  // An empty selector selects everything, and a missing one nothing.
  if (json::is_blank(value)) return value.is_null() || !text::is_one_of(field, {"labelSelector", "namespaceSelector"});
  return (value.is_string() && json::text(value).empty()) || model::is_omitted(parent, field, value) ||
         value == json::member(idle_values(), field) || value == json::member(api_defaults(), field) ||
         value == json::member(api_defaults(), parent + "." + field);
}

/// The field that names the items of a list. Empty for a list that is a value as a whole.
std::string_view item_name_in(std::string_view list) {
  static const std::map<std::string_view, std::string_view> names{{"claims", "name"},
                                                                  {"containers", "name"},
                                                                  {"env", "name"},
                                                                  {"hostAliases", "ip"},
                                                                  {"imagePullSecrets", "name"},
                                                                  {"initContainers", "name"},
                                                                  {"ports", "containerPort"},
                                                                  {"resourceClaims", "name"},
                                                                  {"volumeDevices", "devicePath"},
                                                                  {"volumeMounts", "mountPath"},
                                                                  {"volumes", "name"}};
  const auto found = names.find(list);
  return found == names.end() ? std::string_view() : found->second;
}

/// The defaults that depend on other fields.
void complete_container(Json& container, bool host_network) {
  const std::string image = json::text(container, "image");
  const std::string tag = model::image_tag(image);
  const bool is_latest = tag == "latest" || (tag.empty() && !image.empty() && !text::contains(image, "@"));
  if (json::text(container, "imagePullPolicy") == (is_latest ? "Always" : "IfNotPresent"))
    container.erase("imagePullPolicy");
  for (const auto& [resource, limit] : json::fields(container, "resources.limits"))
    container["resources"]["requests"].emplace(resource, limit);
  if (!host_network || !container.contains("ports")) return;
  for (Json& port : container["ports"]) json::erase(port, "hostPort");
}

Json meaning_at(const std::string& field, const Json& value);

Json meaning_of_list(const std::string& field, const Json& list) {
  const std::string_view name = item_name_in(field);
  Json meaning;
  for (const Json& item : list) {
    if (name.empty()) {
      meaning.push_back(meaning_at(field, item));
      continue;
    }
    std::string key = "[" + json::display(json::member(item, name));
    while (meaning.contains(key + "]")) key += " again";
    meaning[key + "]"] = meaning_at(field, item);
  }
  return meaning;
}

Json meaning_at(const std::string& field, const Json& value) {
  if (value.is_array()) return meaning_of_list(field, value);
  const bool is_free_map =
      text::is_one_of(field, {"annotations", "labels", "matchLabels", "nodeSelector", "volumeAttributes"});
  if (!value.is_object() || is_free_map) return value;
  Json meaning = Json::object();
  for (const auto& [key, child] : json::fields(value)) {
    const std::optional<Quantity> amount = model::is_quantity(field, key) ? Quantity::from_json(child) : std::nullopt;
    Json said = amount ? Json(amount->str()) : meaning_at(key, child);
    if (!says_nothing(field, key, said)) meaning.emplace(key, std::move(said));
  }
  return meaning;
}

}  // namespace

Json meaning_of_spec(const Json& spec) {
  Json meaning = spec.is_object() ? meaning_at("spec", spec) : Json::object();
  // A queue lifts the gates, a debugger adds the containers, and the last is an old name of serviceAccountName.
  for (const char* field : {"schedulingGates", "ephemeralContainers", "serviceAccount"}) meaning.erase(field);
  for (const char* list : {"containers", "initContainers"}) {
    if (!meaning.contains(list)) continue;
    for (Json& container : meaning[list]) complete_container(container, meaning.contains("hostNetwork"));
  }
  if (json::list(spec, "initContainers").size() > 1) {
    for (const Json& container : json::list(spec, "initContainers"))
      meaning["initContainerOrder"].push_back(json::text(container, "name"));
  }
  return meaning;
}

Json meaning_of(const Json& pod) {
  Json meaning = meaning_of_spec(json::member(pod, "spec"));
  for (const char* map : {"labels", "annotations"}) {
    if (const Json& entries = json::member(json::member(pod, "metadata"), map); !json::is_blank(entries))
      meaning[map] = entries;
  }
  return meaning;
}

bool is_defaulted(std::string_view field) {
  return field == "imagePullPolicy" || std::ranges::any_of(json::fields(api_defaults()), [&](const auto& entry) {
           return std::string_view(entry.first).substr(entry.first.find('.') + 1) == field;
         });
}

}  // namespace sparkops::drift
