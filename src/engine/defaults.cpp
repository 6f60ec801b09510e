#include "sparkops/engine/defaults.hpp"

#include <algorithm>
#include <atomic>

#include "sparkops/base/format.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/engine/settings.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::engine {

std::vector<std::string> known_default_keys() {
  std::vector<std::string> keys = route::default_keys();
  for (const SettingKey& setting : setting_keys()) keys.push_back(setting.key);
  return keys;
}

void check_default(const std::string& key, const std::string& value) {
  const std::vector<std::string> keys = known_default_keys();
  if (std::ranges::find(keys, key) == keys.end()) {
    throw Error(Fault::Input, "",
                fmt::format("\"{}\" is not a key of the defaults{}", key, text::suggestion(key, keys)),
                "`kubectl sparkops setup defaults` lists the keys.");
  }
  if (model::parse_endpoint(text::cut(key, '.').first)) return route::check_default(key, value);
  Settings settings;
  apply_setting(key, value, settings);
  // Whoever writes the ConfigMap must not be able to overwrite any file of whoever runs the plugin.
  if (key == "metrics.file" && !value.empty() && !value.ends_with(".prom"))
    throw Error(Fault::Input, "", "the default metrics.file must end in .prom");
}

void add_defaults(const api::Object& config_map, model::Defaults& defaults) {
  StringMap data = json::string_map(config_map.body, "data");
  const auto complain = [&](const std::string& problem) {
    defaults.problems.push_back(config_map.ref().str() + ": " + problem);
    defaults.complete = false;
  };
  if (const auto version = data.extract(defaults_version_key); version && version.mapped() != defaults_version)
    return complain("it is from a later release; upgrade the plugin");
  for (const auto& [key, value] : data) {
    try {
      check_default(key, value);
      defaults.values[key] = {value, config_map.meta.ns};
    } catch (const Error& error) {
      complain(error.cause());
    }
  }
}

model::Defaults read_defaults(kube::Client& client, const std::string& ns) {
  std::vector<std::string> namespaces{cluster_defaults_namespace};
  if (!ns.empty() && ns != cluster_defaults_namespace) namespaces.push_back(ns);
  std::vector<std::optional<api::Object>> maps(namespaces.size());
  std::atomic<bool> complete = true;
  for_each_index(maps.size(), maps.size(), [&](std::size_t index) {
    try {
      maps[index] = client.get({api::types::config_map, namespaces[index], defaults_name});
    } catch (const Error& error) {
      if (error.fault() != Fault::Forbidden && error.fault() != Fault::Failed) throw;
      complete = false;
    }
  });
  model::Defaults defaults{.complete = complete};
  for (const auto& map : maps) {
    if (map) add_defaults(*map, defaults);
  }
  return defaults;
}

}  // namespace sparkops::engine
