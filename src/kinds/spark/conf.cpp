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
int thrift_port(const Conf& conf) {
  const bool over_http = text::lower(setting(conf, "spark.hive.server2.transport.mode")) == "http";
  return over_http ? number(conf, "spark.hive.server2.thrift.http.port", 10'001)
                   : number(conf, "spark.hive.server2.thrift.port", 10'000);
}

int ui_port(const Conf& conf) {
  return number(conf, "spark.ui.port", 4040);
}
int history_port(const Conf& conf) {
  return number(conf, "spark.history.ui.port", 18'080);
}

int wanted_executors(const Conf& conf) {
  if (!setting(conf, "spark.master", "k8s:").starts_with("k8s:")) return 0;
  return is_on(conf, "spark.dynamicAllocation.enabled") ? number(conf, "spark.dynamicAllocation.minExecutors", 0)
                                                        : number(conf, "spark.executor.instances", 2);
}

// The event log stays on, since a folder that is missing stops a driver. In local mode, the log is named by an id of
// its own: "local-" and the time.
Conf for_trial(Conf conf) {
  std::erase_if(conf, [](const auto& entry) {
    return text::starts_with_any(entry.first,
                                 {"spark.executor.resource.", "spark.task.", "spark.dynamicAllocation."}) ||
           text::is_one_of(entry.first,
                           {"spark.kubernetes.driver.pod.name", "spark.kubernetes.executor.podTemplateFile",
                            "spark.driver.host", "spark.app.id", "spark.eventLog.overwrite"});
  });
  conf["spark.master"] = "local[1]";
  return conf;
}

}  // namespace sparkops::spark
