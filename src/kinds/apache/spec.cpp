#include "kinds/apache/spec.hpp"

#include <algorithm>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/drift.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::apache {
namespace {

using model::Fields;

constexpr Fields::Known application_fields =
    "applicationTolerations configMapSpecs deploymentMode driverArgs driverGrpcRouteList driverHttpRouteList "
    "driverServiceIngressList driverSpec executorSpec files jars mainClass proxyUser pyFiles runtimeVersions sparkConf "
    "sparkRFiles";

/// Empty when missing, or -1 for "off".
std::optional<Duration> milliseconds_at(const Fields& fields, std::string_view key) {
  constexpr std::int64_t longest = std::int64_t{100} * 365 * 24 * 3'600'000;
  const auto count = fields.integer(key, -1);
  return count && *count >= 0 ? std::optional(Duration(std::min(*count, longest))) : std::nullopt;
}

template <typename Policy>
Policy policy_at(const Fields& fields, std::string_view key, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, fields.choice(key, names));
  return static_cast<Policy>(found == names.end() ? 0 : found - names.begin());
}

Tolerations decode_tolerations(const Fields& top, const spark::Conf& conf) {
  const Fields all = top.object("applicationTolerations",
                                "applicationTimeoutConfig instanceConfig resourceRetainDurationMillis "
                                "resourceRetainPolicy restartConfig ttlAfterStopMillis");
  const Fields restart = all.object("restartConfig",
                                    "maxRestartAttempts maxRestartOnFailure maxRestartOnSchedulingFailure "
                                    "restartBackoffMillis restartBackoffMillisForFailure "
                                    "restartBackoffMillisForSchedulingFailure restartCounterResetMillis restartPolicy");
  const Fields timeouts = all.object("applicationTimeoutConfig",
                                     "driverReadyTimeoutMillis driverStartTimeoutMillis executorStartTimeoutMillis "
                                     "forceTerminationGracePeriodMillis terminationRequeuePeriodMillis");
  const Fields instances = all.object("instanceConfig", "initExecutors maxExecutors minExecutors");
  const Tolerations defaults;
  return {.restart = policy_at<RestartPolicy>(restart, "restartPolicy",
                                              {"Never", "Always", "OnFailure", "OnInfrastructureFailure"}),
          .max_restarts = restart.integer("maxRestartAttempts").value_or(defaults.max_restarts),
          .max_failures = restart.integer("maxRestartOnFailure"),
          .max_scheduling_failures = restart.integer("maxRestartOnSchedulingFailure"),
          .backoff = milliseconds_at(restart, "restartBackoffMillis").value_or(defaults.backoff),
          .failure_backoff = milliseconds_at(restart, "restartBackoffMillisForFailure"),
          .scheduling_backoff = milliseconds_at(restart, "restartBackoffMillisForSchedulingFailure"),
          .counter_reset = milliseconds_at(restart, "restartCounterResetMillis"),
          .driver_start_timeout =
              milliseconds_at(timeouts, "driverStartTimeoutMillis").value_or(defaults.driver_start_timeout),
          .driver_ready_timeout =
              milliseconds_at(timeouts, "driverReadyTimeoutMillis").value_or(defaults.driver_ready_timeout),
          .executor_start_timeout =
              milliseconds_at(timeouts, "executorStartTimeoutMillis").value_or(defaults.executor_start_timeout),
          .init_executors = instances.count("initExecutors").value_or(0),
          .min_executors = instances.count("minExecutors").value_or(0),
          .max_executors = instances.count("maxExecutors").value_or(0),
          .dynamic_allocation = spark::is_on(conf, "spark.dynamicAllocation.enabled"),
          .retain = policy_at<RetainPolicy>(all, "resourceRetainPolicy", {"Never", "Always", "OnFailure"}),
          .retain_for = milliseconds_at(all, "resourceRetainDurationMillis"),
          .time_to_live = milliseconds_at(all, "ttlAfterStopMillis")};
}

void decode_program(const Fields& top, Spec& spec) {
  std::string main_class = top.text("mainClass");
  std::string resource = "spark-internal";
  spec.purpose = purpose_of(main_class);
  if (!top.text("jars").empty()) {
    resource = top.text("jars");
    spec.conf.emplace("spark.jars", resource);
  } else if (!top.text("pyFiles").empty()) {
    const auto [first, others] = text::cut(top.text("pyFiles"), ',');
    const bool first_is_main = main_class == "org.apache.spark.deploy.PythonRunner";
    resource = first_is_main ? first : top.text("pyFiles");
    if (!first_is_main || !others.empty()) spec.conf.emplace("spark.submit.pyFiles", first_is_main ? others : resource);
    spec.runs_python = true;
  } else if (!top.text("sparkRFiles").empty()) {
    resource = top.text("sparkRFiles");
  } else if (main_class.empty()) {
    top.reject("mainClass", "is required, unless jars, pyFiles or sparkRFiles names the program");
  }
  if (top.text("jars").empty() && resource != "spark-internal") spec.script = resource;
  if (!top.text("proxyUser").empty()) spec.arguments = {"--proxy-user", top.text("proxyUser")};
  if (!main_class.empty()) spec.arguments.insert(spec.arguments.end(), {"--class", main_class});
  spec.arguments.push_back(resource);
  for (std::string& argument : top.strings("driverArgs")) spec.arguments.push_back(std::move(argument));
}

void decode_routes(const Fields& top, const char* list, const std::string& noun, const api::Type& route_type,
                   Spec& spec) {
  const std::string known = fmt::format("serviceMetadata serviceSpec {0}Metadata {0}Spec", noun);
  for (const Fields& entry : top.objects(list, known)) {
    const Fields service = entry.object("serviceMetadata", "");
    const bool has_ports = !entry.object("serviceSpec", "").objects("ports", "").empty();
    if (service.text("name").empty()) service.reject("name", "is required");
    if (!has_ports) entry.deny("serviceSpec", "has no ports");
    if (service.text("name").empty() || !has_ports) continue;
    spec.routes.push_back({route_type, service.raw(), entry.raw("serviceSpec"),
                           entry.object(noun + "Metadata", "").raw(), entry.object(noun + "Spec", "").raw()});
  }
}

/// The digits of a hexadecimal number in base 36.
std::string in_base_36(std::string_view hex) {
  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyz";
  std::vector<std::size_t> number;  // Least significant first.
  for (const char digit : hex) {
    std::size_t carry = digits.find(digit);
    for (std::size_t at = 0; at < number.size() || carry > 0; ++at) {
      if (at == number.size()) number.push_back(0);
      carry += number[at] * 16;
      number[at] = carry % 36;
      carry /= 36;
    }
  }
  std::string text;
  for (const std::size_t digit : number) text.insert(0, 1, digits[digit]);
  return text;
}

}  // namespace

Purpose purpose_of(std::string_view main_class) {
  if (main_class == "org.apache.spark.sql.connect.service.SparkConnectServer") return Purpose::ConnectServer;
  if (main_class == "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2") return Purpose::ThriftServer;
  return main_class == "org.apache.spark.deploy.history.HistoryServer" ? Purpose::HistoryServer : Purpose::Batch;
}

std::string Spec::image(const std::string& role) const {
  return spark::setting(conf, "spark.kubernetes." + role + ".container.image",
                        spark::setting(conf, "spark.kubernetes.container.image"));
}

std::string Spec::app_id(std::int64_t attempt) const {
  constexpr std::size_t longest = 46;
  constexpr std::size_t hash_size = 36;
  const std::string id = fmt::format("{}-{}", name, attempt);
  if (id.size() <= longest) return spark::setting(conf, "spark.app.id", id);
  const std::string hash =
      in_base_36(crypto::sha256_hex(fmt::format("{}/{}/{}", ns, name, attempt))).substr(0, hash_size);
  return spark::setting(conf, "spark.app.id", id.substr(0, longest - hash_size - 1) + "-" + hash);
}

std::string Spec::container_name() const {
  const std::string given = json::text(
      model::main_container(driver_template, spark::setting(conf, "spark.kubernetes.driver.podTemplateContainerName")),
      "name");
  return given.empty() ? spark::driver_container : given;
}

spark::Conf effective_settings(const Spec& spec) {
  spark::Conf conf = spec.conf;
  std::erase_if(conf, [&](const auto& entry) {
    const auto& [key, value] = entry;
    if (key == "spark.kubernetes.namespace") return value != spec.ns;
    if (key == "spark.kubernetes.driver.podTemplateFile") return !spec.driver_template.is_null();
    if (key == "spark.kubernetes.executor.podTemplateFile") return !spec.executor_template.is_null();
    return text::contains(key, ".label.spark.operator/") || key == "spark.kubernetes.submitInDriver";
  });
  return conf;
}

Spec decode_spec(const api::Object& resource) {
  Spec spec{.name = resource.meta.name, .ns = resource.meta.ns};
  const Fields top(json::member(resource.body, "spec"), "spec", application_fields, spec.fields);
  const Fields versions = top.object("runtimeVersions", "jdkVersion scalaVersion sparkVersion");
  spec.spark_version = versions.text("sparkVersion");
  if (spec.spark_version.empty()) versions.reject("sparkVersion", "is required");
  if (top.choice("deploymentMode", {"ClusterMode", "ClientMode"}) == "ClientMode")
    top.reject("deploymentMode", "is ClientMode, which the operator does not run", "Remove it.");

  spec.conf = top.string_map("sparkConf");
  for (auto& [key, value] : spec.conf) {
    if (key.starts_with("spark.kubernetes.") && key.ends_with("container.image"))
      value = text::replace_all(value, "{{SPARK_VERSION}}", spec.spark_version);
  }
  if (spec.image("driver").empty())
    top.reject("sparkConf", "has no spark.kubernetes.container.image",
               "Add it. The image in a pod template is never used.");
  decode_program(top, spec);
  spec.driver_template =
      model::read_pod_template(top.object("driverSpec", "podTemplateSpec"), "podTemplateSpec", spec.notes);
  spec.executor_template =
      model::read_pod_template(top.object("executorSpec", "podTemplateSpec"), "podTemplateSpec", spec.notes);
  for (const Fields& map : top.objects("configMapSpecs", "name data labels annotations")) {
    if (map.text("name").empty()) map.reject("name", "is required");
    spec.config_maps.push_back(json::without_blanks({{"name", map.text("name")},
                                                     {"data", map.string_map("data")},
                                                     {"labels", map.string_map("labels")},
                                                     {"annotations", map.string_map("annotations")}}));
  }
  spark::warn_of_overrides(spec.conf, effective_settings(spec), spec.notes);
  decode_routes(top, "driverServiceIngressList", "ingress", api::types::ingress, spec);
  decode_routes(top, "driverHttpRouteList", "httpRoute", api::types::http_route, spec);
  decode_routes(top, "driverGrpcRouteList", "grpcRoute", api::types::grpc_route, spec);
  spec.tolerations = decode_tolerations(top, spec.conf);
  return spec;
}

}  // namespace sparkops::apache
