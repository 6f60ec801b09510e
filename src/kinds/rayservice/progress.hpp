#pragma once

#include "kinds/rayservice/edits.hpp"
#include "kinds/rayservice/spec.hpp"

namespace sparkops::rayservice {

/// How far KubeRay has got with the stored spec.
struct Progress {
  std::string awaited;
  std::optional<model::Setback> setback;
};

/// `Ready` does not tell: it stays true through a switch that is stuck.
Progress progress_of(const Spec& spec, const Status& status, const model::Snapshot& snapshot);

std::optional<model::Setback> read_warning(const std::string& reason, const std::string& message);

/// What KubeRay would notice in the wanted spec, and a live cluster lacks. None where that cannot be told.
std::vector<model::Change> lacked_by(const api::Object* cluster, const model::Snapshot& snapshot);

}  // namespace sparkops::rayservice
