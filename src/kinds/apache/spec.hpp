#pragma once

#include <string>
#include <vector>

#include "kinds/apache/lifecycle.hpp"
#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/workload.hpp"

namespace sparkops::apache {

inline constexpr api::Type type{"spark.apache.org", "v1", "SparkApplication", "sparkapplications"};
inline const std::string name_label = "spark.operator/spark-app-name";
inline const std::string app_id_label = "spark-app-selector";
inline const std::string operator_name = "Apache's Spark operator";

/// Only the main class tells a server from a job.
enum class Purpose { Batch, ConnectServer, ThriftServer, HistoryServer };

/// An entry of one of the three ingress and route lists.
struct ListedRoute {
  api::Type type;
  Json service_metadata;
  Json service_spec;
  Json metadata;
  Json spec;
};

struct Spec {
  std::string name;
  std::string ns;
  std::string spark_version;
  Purpose purpose = Purpose::Batch;
  spark::Conf conf;                    // The user's, with the version filled into images.
  std::vector<std::string> arguments;  // What follows the properties file on the driver's command line.
  std::string script;                  // The program, where it is in Python or R.
  bool runs_python = false;
  Json driver_template;
  Json executor_template;
  Json config_maps = Json::array();
  std::vector<ListedRoute> routes;
  Tolerations tolerations;
  std::vector<model::Note> notes;
  model::FieldReport fields;

  [[nodiscard]] std::string image(const std::string& role) const;
  /// "NAME-ATTEMPT", hashed as the operator hashes a long one.
  [[nodiscard]] std::string app_id(std::int64_t attempt) const;
  [[nodiscard]] std::string container_name() const;
};

Purpose purpose_of(std::string_view main_class);

/// The user's settings, less those that the operator and we both override.
spark::Conf effective_settings(const Spec& spec);

/// What the operator would fail at is noted as a fault.
Spec decode_spec(const api::Object& resource);

}  // namespace sparkops::apache
