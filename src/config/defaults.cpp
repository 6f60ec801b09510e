#include "sparkops/config/defaults.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/config/settings.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/config.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::config {
namespace {

bool is_known(const std::string& key) {
  return std::ranges::count(known_default_keys(), key) > 0;
}

bool is_the_clusters_alone(const std::string& key, const std::string& value) {
  return key.starts_with("allow.") || (key.ends_with(".auth") && text::trim(value) == "none");
}

model::Defaults::Layer& layer_of(model::Defaults& defaults, const std::string& ns) {
  return ns == cluster_defaults_namespace ? defaults.cluster : defaults.local;
}

}  // namespace

std::vector<std::string> known_default_keys() {
  std::vector<std::string> keys = route::default_keys();
  keys.insert(keys.end(), route::allowance_keys.begin(), route::allowance_keys.end());
  for (const SettingKey& setting : setting_keys()) {
    if (!setting.is_only_a_flag) keys.push_back(setting.key);
  }
  return keys;
}

void check_default(const std::string& key, const std::string& value, const std::string& ns) {
  if (!is_known(key)) {
    throw Error(Fault::Input, "",
                fmt::format("\"{}\" is not a key of the defaults{}", key, text::suggestion(key, known_default_keys())),
                "`kubectl sparkops setup defaults` lists the keys.");
  }
  if (is_the_clusters_alone(key, value) && ns != cluster_defaults_namespace)
    throw Error(Fault::Input, "", fmt::format("{}={} counts only in the cluster's defaults", key, value));
  if (model::parse_endpoint(text::cut(key, '.').first)) return route::check_default(key, value);
  Settings settings;
  apply_setting(key, value, settings);
}

void add_defaults(const api::Object& config_map, model::Defaults& defaults) {
  const std::string& ns = config_map.meta.ns;
  model::Defaults::Layer& layer = layer_of(defaults, ns);
  StringMap data = json::string_map(config_map.body, "data");
  const auto complain = [&](const std::string& problem, bool may_narrow_fleet) {
    defaults.problems.push_back(config_map.ref().str() + ": " + problem);
    if (may_narrow_fleet && !defaults.hides_fleet) defaults.hides_fleet = {defaults.problems.back(), true};
    return defaults.problems.back();
  };
  if (const auto version = data.extract(defaults_version_key); version && version.mapped() != defaults_version) {
    layer.unread = complain("it is from a later release; upgrade the plugin", true);
    return;
  }
  data.erase("general.kinds");  // A stored ConfigMap may have this key, which is ignored.
  for (const auto& [key, value] : data) {
    try {
      check_default(key, value, ns);
      layer.values[key] = value;
    } catch (const Error& error) {
      const std::string problem = complain(error.cause(), key.starts_with("general."));
      // A key that is unknown or has no effect here hides no value, so it blocks nothing.
      if (is_known(key) && !is_the_clusters_alone(key, value)) layer.faults[key] = problem;
    }
  }
}

void note_unread(const Error& error, model::Defaults::Layer& layer) {
  layer.unread = error.what();
  layer.is_forbidden = error.fault() == Fault::Forbidden;
}

model::Defaults read_defaults(kube::Client& client, const std::string& ns) {
  std::vector<std::string> namespaces{cluster_defaults_namespace};
  if (!ns.empty() && ns != cluster_defaults_namespace) namespaces.push_back(ns);
  std::vector<kube::Reading<std::optional<api::Object>>> maps(namespaces.size());
  std::vector<std::function<void()>> reads;
  reads.reserve(maps.size());
  for (std::size_t index = 0; index < maps.size(); ++index) {
    reads.emplace_back([&, index] {
      maps[index] =
          kube::if_possible([&] { return client.get({api::types::config_map, namespaces[index], defaults_name}); });
    });
  }
  client.runtime().run_together(reads);
  model::Defaults defaults;
  for (std::size_t index = 0; index < maps.size(); ++index) {
    const auto& [map, unread] = maps[index];
    if (map) add_defaults(*map, defaults);
    if (!unread) continue;
    note_unread(*unread, layer_of(defaults, namespaces[index]));
    if (!defaults.hides_fleet) defaults.hides_fleet = {unread->what()};
  }
  return defaults;
}

}  // namespace sparkops::config
