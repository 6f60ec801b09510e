#pragma once

#include "sparkops/kinds/spark/ui.hpp"
#include "sparkops/model/workload.hpp"

/// A running driver: its endpoints and its login.
namespace sparkops::spark {

inline const std::string token_variable = "SPARK_CONNECT_AUTHENTICATE_TOKEN";
inline const std::string token_key = "token";
inline const std::string sessions_end =
    "a Spark Connect session that is not live ends, with its temporary views and cached data";

std::string token_secret_name(const std::string& resource);
/// The token that a running Connect server wants, or nothing. Throws Error where its Secret cannot be read.
std::string connect_token(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);

/// A driver that runs, or the one that the spec would give.
struct Driver {
  Conf conf;
  Json pod_spec;
  std::string container;
  std::string spark_version;
};

enum class Pages { Driver, History };

/// What a resource's drivers serve, and the login in front of each port.
class Endpoints {
 public:
  /// `next` is the driver that the spec of `resource` would give.
  Endpoints(std::string resource, const Driver& next, Front front, Pages pages = Pages::Driver);

  /// The last one that is added gives each endpoint its live login.
  void add_server(const api::Pod& pod, const Driver& live);
  /// The port for clients, if there is one, and then the UI.
  [[nodiscard]] std::vector<model::Endpoint> all() const;

  std::optional<model::Endpoint> clients;  // Connect or Thrift.
  model::Endpoint ui;

 private:
  void add_sidecars(const Driver& driver);
  [[nodiscard]] bool has_connect() const { return clients && clients->name == model::EndpointName::Connect; }

  std::string resource_;
};

}  // namespace sparkops::spark
