#include "kinds/deployment/server.hpp"

#include <algorithm>

#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/properties.hpp"

namespace sparkops::deployment {
namespace {

struct MountedFile {
  std::string path;
  bool is_mounted = false;
  std::string config_map;
  std::string key;
};

std::string variable(const Json& container, const char* name, const std::string& fallback = {}) {
  const std::string value = json::text(json::named(json::member(container, "env"), name), "value");
  return value.empty() ? fallback : value;
}

bool declares_port(const Json& container, int number) {
  return std::ranges::any_of(json::list(container, "ports"),
                             [&](const Json& port) { return json::integer(port, "containerPort") == number; });
}

/// The container that runs the server. If a wrapper script hides that, the containers' ports are the best hint.
const Json& server_container(const Json& pod_spec) {
  if (const Json* recognised = recognised_container(pod_spec)) return *recognised;
  const Json::array_t& containers = json::list(pod_spec, "containers");
  if (containers.empty()) throw Error(Fault::Input, "", "spec.template.spec.containers: is required");
  const auto hinted = std::ranges::find_if(containers, [](const Json& container) {
    return declares_port(container, spark::default_connect_port) || declares_port(container, spark::thrift_port({}));
  });
  return hinted != containers.end() ? *hinted : containers.front();
}

void take_source(const Json& config_map, const std::string& path_in_volume, MountedFile& file) {
  const Json::array_t& items = json::list(config_map, "items");
  const auto item = std::ranges::find(items, path_in_volume, [](const Json& one) { return json::text(one, "path"); });
  if (config_map.is_null() || (!items.empty() && item == items.end())) return;
  file.config_map = json::text(config_map, "name");
  file.key = items.empty() ? path_in_volume : json::text(*item, "key");
}

std::string conf_folder(const Json& container) {
  return variable(container, "SPARK_CONF_DIR", variable(container, "SPARK_HOME", "/opt/spark") + "/conf");
}

MountedFile file_at(const std::string& path, const Json& pod_spec, const Json& container) {
  MountedFile file{path};
  for (const Json& mount : json::list(container, "volumeMounts")) {
    std::string place = json::text(mount, "mountPath");
    if (!place.ends_with('/')) place += '/';
    if (!(file.path + "/").starts_with(place)) continue;
    std::vector<std::string> inside{json::text(mount, "subPath"),
                                    file.path.substr(std::min(place.size(), file.path.size()))};
    std::erase(inside, "");
    file.is_mounted = true;
    const Json& volume = json::named(json::member(pod_spec, "volumes"), json::text(mount, "name"));
    take_source(json::member(volume, "configMap"), text::join(inside, "/"), file);
  }
  return file;
}

MountedFile properties_of(const Json& pod_spec, const Json& container, const Command& command) {
  return file_at(
      command.properties_file.empty() ? conf_folder(container) + "/spark-defaults.conf" : command.properties_file,
      pod_spec, container);
}

MountedFile hive_site_of(const Json& pod_spec, const Json& container) {
  return file_at(conf_folder(container) + "/hive-site.xml", pod_spec, container);
}

/// Empty where the ConfigMap cannot be read.
std::optional<std::string> content_of(const MountedFile& file, const model::Snapshot& snapshot) {
  const api::Object* map = snapshot.child(api::types::config_map, file.config_map);
  if (map == nullptr) return std::nullopt;
  return json::text(json::member(json::member(map->body, "data"), file.key));
}

/// Hive's settings can be given as spark.hive.*, as spark.hadoop.hive.* or in hive-site.xml. This renames all to the
/// first form.
void add_hive_settings(const Json& pod_spec, const model::Snapshot& snapshot, Server& server) {
  for (const auto& [key, value] : spark::Conf(server.conf)) {
    if (key.starts_with("spark.hadoop.hive.server2."))
      server.conf.emplace(text::replace_all(key, ".hadoop.", "."), value);
  }
  const MountedFile file = hive_site_of(pod_spec, server.container);
  const std::optional<std::string> content = content_of(file, snapshot);
  if (!content && file.is_mounted) server.hidden_from_hive = file.path + " is in no ConfigMap that can be read";
  for (const auto& [key, value] : spark::parse_site_file(content.value_or(""))) {
    if (key.starts_with("hive.server2.")) server.conf.emplace("spark." + key, value);
  }
}

void add_named_ports(const Json& container, spark::Conf& conf) {
  for (const Json& port : json::list(container, "ports")) {
    const std::string name = json::text(port, "name");
    const std::string number = json::display(json::member(port, "containerPort"));
    if (name == "ui" || name.ends_with("-ui")) {
      conf.emplace("spark.ui.port", number);
    } else if (text::contains_any(name, {"connect", "grpc"})) {
      conf.emplace("spark.connect.grpc.binding.port", number);
    } else if (text::contains(name, "thrift")) {
      conf.emplace(
          text::contains(name, "http") ? "spark.hive.server2.thrift.http.port" : "spark.hive.server2.thrift.port",
          number);
    }
  }
}

}  // namespace

const Json* recognised_container(const Json& pod_spec) {
  for (const Json& container : json::list(pod_spec, "containers")) {
    if (read_command(container).front != spark::Front::None) return &container;
  }
  return nullptr;
}

std::set<std::string> settings_config_maps(const Json& pod_spec) {
  if (json::list(pod_spec, "containers").empty()) return {};
  const Json& container = server_container(pod_spec);
  return {properties_of(pod_spec, container, read_command(container)).config_map,
          hive_site_of(pod_spec, container).config_map};
}

Server read_server(const Json& pod_spec, const model::Snapshot& snapshot) {
  Server server{.container = server_container(pod_spec)};
  server.command = read_command(server.container);
  server.conf = server.command.conf;

  const MountedFile file = properties_of(pod_spec, server.container, server.command);
  if (const std::optional<std::string> content = content_of(file, snapshot)) {
    server.conf.merge(spark::parse_properties(*content));
  } else if (file.is_mounted || !server.command.properties_file.empty()) {
    server.hidden = file.path + " is in no ConfigMap that can be read";
  }
  if (const std::string port = variable(server.container, "HIVE_SERVER2_THRIFT_PORT"); !port.empty())
    server.conf["spark.hive.server2.thrift.port"] = port;
  add_hive_settings(pod_spec, snapshot, server);
  add_named_ports(server.container, server.conf);
  server.conf.emplace("spark.master", "local");

  server.front = server.command.front;
  if (server.front == spark::Front::None) {
    const bool is_thrift = declares_port(server.container, spark::thrift_port(server.conf)) &&
                           !declares_port(server.container, spark::connect_port(server.conf));
    server.front = is_thrift ? spark::Front::Thrift : spark::Front::Connect;
    server.hidden = "its command does not show how the server is started";
  }
  return server;
}

}  // namespace sparkops::deployment
