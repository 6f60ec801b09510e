#include "sparkops/cluster/defaults.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/settings.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::cluster {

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
  const auto complain = [&](const std::string& problem, bool may_narrow_fleet) {
    defaults.problems.push_back(config_map.ref().str() + ": " + problem);
    defaults.complete = false;
    if (may_narrow_fleet && !defaults.hides_fleet) defaults.hides_fleet = {defaults.problems.back(), true};
  };
  if (const auto version = data.extract(defaults_version_key); version && version.mapped() != defaults_version)
    return complain("it is from a later release; upgrade the plugin", true);
  for (const auto& [key, value] : data) {
    try {
      check_default(key, value);
      defaults.values[key] = {value, config_map.meta.ns};
    } catch (const Error& error) {
      complain(error.cause(), key.starts_with("general."));
    }
  }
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
  for (const auto& map : maps) {
    if (map.value) add_defaults(*map.value, defaults);
    if (!map.unread) continue;
    defaults.complete = false;
    if (!defaults.hides_fleet) defaults.hides_fleet = {map.unread->what()};
  }
  return defaults;
}

}  // namespace sparkops::cluster
