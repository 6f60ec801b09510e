#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/workload.hpp"

/// A running driver: its endpoints and its login.
namespace sparkops::spark {

inline const std::string token_variable = "SPARK_CONNECT_AUTHENTICATE_TOKEN";
inline const std::string token_key = "token";
inline const std::string sessions_end = "every Spark Connect session ends, with its temporary views and cached data";

std::string token_secret_name(const std::string& resource);
/// The Connect server's login, from its settings and its pod's spec.
model::Login connect_login(const Conf& conf, const Json& pod_spec, const std::string& container,
                           const std::string& resource, const std::string& spark_version);
/// The token that a running Connect server wants, or nothing. Throws Error where its Secret cannot be read.
std::string connect_token(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);
/// With the token login on offer, where that release of Spark has it.
model::Endpoint connect_endpoint(const Conf& conf, const std::string& resource, const std::string& spark_version);

enum class Pages { Driver, History };
model::Endpoint ui_endpoint(const Conf& conf, Pages pages, const Json& container);
/// Adds what a server pod's sidecars tell, and returns the login that it has in front of the UI.
model::Login read_sidecars(const Json& pod_spec, const std::string& container, std::vector<model::Endpoint>& endpoints);

}  // namespace sparkops::spark
