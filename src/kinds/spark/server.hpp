#pragma once

#include "kinds/spark/conf.hpp"
#include "sparkops/model/workload.hpp"

/// A running driver: its endpoints, its login, and what it can be asked.
namespace sparkops::spark {

inline const std::string token_variable = "SPARK_CONNECT_AUTHENTICATE_TOKEN";
inline const std::string token_key = "token";
inline const std::string sessions_end = "every Spark Connect session ends, with its temporary views and cached data";

std::string token_secret_name(const std::string& resource);
/// The Connect server's login, from its settings and its pod's spec.
model::Login connect_login(const Conf& conf, const Json& pod_spec, const std::string& container,
                           const std::string& resource, const std::string& spark_version);
/// With the token login on offer, where that release of Spark has it.
model::Endpoint connect_endpoint(const Conf& conf, const std::string& resource, const std::string& spark_version);
model::Endpoint ui_endpoint(const Conf& conf);

/// `started` is a line that the server logs once its port is open, for networks that block the API server's proxy.
bool port_is_open(model::PodAccess& access, const api::Pod& driver, const std::string& container, int port,
                  std::string_view started);
bool connect_serves(model::PodAccess& access, const api::Pod& driver, const std::string& container, const Conf& conf);
/// The running jobs and streaming queries.
std::vector<std::string> running_work(model::PodAccess& access, const api::Pod& driver, const Conf& conf);

}  // namespace sparkops::spark
