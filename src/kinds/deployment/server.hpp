#pragma once

#include <set>

#include "kinds/deployment/command.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::deployment {

/// The Spark server in a pod, or in a template for one.
struct Server {
  Json container;
  Command command;
  spark::Front front = spark::Front::Connect;
  spark::Conf conf;              // Its properties file, then its command line, then its named ports.
  std::string hidden;            // Why some settings may be missing there, if they may.
  std::string hidden_from_hive;  // The same for those of a hive-site.xml.

  [[nodiscard]] std::string name() const { return json::text(container, "name"); }
};

/// The container that starts a server. Null where none shows that it does.
const Json* recognised_container(const Json& pod_spec);

/// The ConfigMaps that the server's settings are mounted from.
std::set<std::string> settings_config_maps(const Json& pod_spec);

Server read_server(const Json& pod_spec, const model::Snapshot& snapshot);

}  // namespace sparkops::deployment
