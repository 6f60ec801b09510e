#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/kind.hpp"

namespace sparkops::kubeflow {

inline constexpr api::Type application_type{.group = "sparkoperator.k8s.io",
                                            .version = "v1beta2",
                                            .kind = "SparkApplication",
                                            .plural = "sparkapplications",
                                            .is_namesake = true};
inline constexpr api::Type schedule_type{"sparkoperator.k8s.io", "v1beta2", "ScheduledSparkApplication",
                                         "scheduledsparkapplications"};
inline const std::string application_label = "sparkoperator.k8s.io/app-name";
inline const std::string schedule_label = "sparkoperator.k8s.io/scheduled-app-name";
inline const std::string operator_name = "the Kubeflow Spark operator";
inline const std::vector<std::string> own_label_prefixes{"sparkoperator.k8s.io/", "spark-role", "spark-app-",
                                                         "spark-exec-", "spark-version"};

/// An application's spec, or a schedule's template.
struct Spec {
  spark::Conf conf;  // sparkConf, with the fields that the operator turns into settings.
  /// With what the operator's webhook adds from the role's own fields.
  Json driver_template;
  Json executor_template;
  bool suspended = false;
  std::string managed_by;  // spec.managedBy. Empty where that is the operator itself.
  model::FieldReport fields;

  [[nodiscard]] std::string image(const std::string& role) const;
};

Spec decode_spec(const Json& given, const std::string& path);

/// `given` with each role's image set where it has that now.
Json with_images(const Spec& spec, Json given, const StringMap& image_by_set);

/// The operator's webhook fills fields in. Taking them out again would be an edit, and run the job again.
Json with_defaults_kept(Json file_spec, const Json& stored_spec);
/// The same spec, whether or not a webhook has seen it.
Json without_defaults(Json spec);

}  // namespace sparkops::kubeflow
