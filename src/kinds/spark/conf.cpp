#include "sparkops/kinds/spark/conf.hpp"

#include <algorithm>

#include "sparkops/base/text.hpp"

namespace sparkops::spark {

std::string setting(const Conf& conf, const std::string& key, const std::string& fallback) {
  const auto found = conf.find(key);
  return found == conf.end() ? fallback : found->second;
}

bool is_on(const Conf& conf, const std::string& key) {
  return text::lower(text::trim(setting(conf, key))) == "true";
}

int number(const Conf& conf, const std::string& key, int fallback) {
  return static_cast<int>(
      std::clamp<std::int64_t>(text::to_integer(text::trim(setting(conf, key))).value_or(fallback), 0, 1'000'000));
}

Conf below(const Conf& conf, const std::string& prefix) {
  Conf found;
  for (auto entry = conf.lower_bound(prefix); entry != conf.end() && entry->first.starts_with(prefix); ++entry) {
    found.emplace(entry->first.substr(prefix.size()), entry->second);
  }
  return found;
}

std::optional<std::int64_t> mebibytes(std::string_view size) {
  const std::string lowered = text::lower(text::trim(size));
  const std::size_t digits = std::min(lowered.find_first_not_of("0123456789"), lowered.size());
  const auto amount = text::to_integer(lowered.substr(0, digits));
  std::string unit = digits == lowered.size() ? "m" : lowered.substr(digits);
  if (unit.size() == 2 && unit[0] != 'b' && unit[1] == 'b') unit.pop_back();
  const std::size_t power = std::string_view("bkmgtp").find(unit);
  if (!amount || unit.size() != 1 || power == std::string_view::npos) return std::nullopt;
  if (power < 2) return *amount >> (10 * (2 - power));
  if (*amount >= std::int64_t{1} << 30U) return std::nullopt;
  return *amount << (10 * (power - 2));
}

int connect_port(const Conf& conf) {
  return number(conf, "spark.connect.grpc.binding.port", default_connect_port);
}
std::string thrift_http_path(const Conf& conf) {
  if (text::lower(setting(conf, "spark.hive.server2.transport.mode")) != "http") return {};
  const std::string path = setting(conf, "spark.hive.server2.thrift.http.path", "cliservice");
  return path.starts_with('/') ? path : "/" + path;
}

int thrift_port(const Conf& conf) {
  const bool over_http = !thrift_http_path(conf).empty();
  return over_http ? number(conf, "spark.hive.server2.thrift.http.port", 10'001)
                   : number(conf, "spark.hive.server2.thrift.port", 10'000);
}

int ui_port(const Conf& conf) {
  return number(conf, "spark.ui.port", 4040);
}
int history_port(const Conf& conf) {
  return number(conf, "spark.history.ui.port", 18'080);
}

std::string tls_key(const Conf& conf, const std::string& server, const std::string& name) {
  const std::string own = "spark.ssl." + server + "." + name;
  return conf.contains(own) ? own : "spark.ssl." + name;
}

model::Port pages_port(const Conf& conf, const std::string& server) {
  constexpr int offset_of_tls_port = 400;
  const int plain = server == "ui" ? ui_port(conf) : history_port(conf);
  if (!is_on(conf, tls_key(conf, server, "enabled"))) return plain;
  return {number(conf, tls_key(conf, server, "port"), plain + offset_of_tls_port), true};
}

bool has_executors(const Conf& conf) {
  return setting(conf, "spark.master", "k8s:").starts_with("k8s:");
}

int wanted_executors(const Conf& conf) {
  if (!has_executors(conf)) return 0;
  return is_on(conf, "spark.dynamicAllocation.enabled") ? number(conf, "spark.dynamicAllocation.minExecutors", 0)
                                                        : number(conf, "spark.executor.instances", 2);
}

bool may_share_derby(const Conf& conf, const Json& pod) {
  const bool is_remote = std::ranges::any_of(conf, [](const auto& entry) {
    return (entry.first.ends_with("hive.metastore.uris") && !entry.second.empty()) ||
           (entry.first.ends_with("javax.jdo.option.ConnectionURL") &&
            (!entry.second.starts_with("jdbc:derby:") ||
             text::starts_with_any(entry.second, {"jdbc:derby://", "jdbc:derby:memory:"})));
  });
  const bool has_shared_volume = std::ranges::any_of(json::list(pod, "spec.volumes"), [](const Json& volume) {
    return volume.contains("persistentVolumeClaim") || volume.contains("nfs") || volume.contains("hostPath");
  });
  return setting(conf, "spark.sql.catalogImplementation") == "hive" && !is_remote && has_shared_volume;
}

}  // namespace sparkops::spark
