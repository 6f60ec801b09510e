#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sparkops/base/json.hpp"
#include "sparkops/model/pod_access.hpp"

/// What the Spark kinds share.
namespace sparkops::spark {

/// Spark's settings, by name.
using Conf = StringMap;

inline const std::string driver_container = "spark-kubernetes-driver";
inline const std::string executor_container = "spark-kubernetes-executor";
inline constexpr int driver_port = 7078;
inline constexpr int block_manager_port = 7079;
inline constexpr int default_connect_port = 15002;

std::string setting(const Conf& conf, const std::string& key, const std::string& fallback = {});
bool is_on(const Conf& conf, const std::string& key);
int number(const Conf& conf, const std::string& key, int fallback);
/// The settings under a prefix, without it.
Conf below(const Conf& conf, const std::string& prefix);

/// "512m", "2g", or a bare number of mebibytes.
std::optional<std::int64_t> mebibytes(std::string_view size);

int connect_port(const Conf& conf);
int thrift_port(const Conf& conf);
/// "/cliservice". Empty unless Thrift is carried over HTTP.
std::string thrift_http_path(const Conf& conf);
int ui_port(const Conf& conf);
int history_port(const Conf& conf);
/// The key of a TLS setting for one server, "ui" or "historyServer", which falls back to the general one.
std::string tls_key(const Conf& conf, const std::string& server, const std::string& name);
/// Where that server's pages are. With TLS, its plain port only redirects.
model::Port pages_port(const Conf& conf, const std::string& server = "ui");
/// Whether its executors are pods.
bool has_executors(const Conf& conf);
/// The executor pods that a healthy application has, at the least.
int wanted_executors(const Conf& conf);
/// Whether a pod of these settings may keep a Derby metastore where a second one would find it. Derby lets only one
/// process open it.
bool may_share_derby(const Conf& conf, const Json& pod);

}  // namespace sparkops::spark
