#pragma once

#include "kinds/kubeflow/spec.hpp"

namespace sparkops::kubeflow {

/// The status of a SparkApplication.
struct Status {
  std::string state;  // "NEW" where the operator has written none.
  std::string error;
  std::string submission;

  int attempts = 0;
  std::string ui_ingress;  // The operator's own, if it was started to make one.
  std::string ui_path;     // Of that Ingress. The driver is told of it, and the spec does not show that.

  [[nodiscard]] bool has_ended() const { return state == "COMPLETED" || state == "FAILED"; }
  /// The operator is ending one run for the next.
  [[nodiscard]] bool is_between_runs() const;
};

Status decode_status(const api::Object& application);
/// `driver` is null where there is none.
model::Lifecycle lifecycle_of(const Status& status, const api::Pod* driver);

}  // namespace sparkops::kubeflow
