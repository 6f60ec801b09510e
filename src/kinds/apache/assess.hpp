#pragma once

#include "kinds/apache/spec.hpp"

namespace sparkops::apache {

/// Where an application stands: as stored beside an operator, and after the transitions that are due with none.
struct Position {
  Status stored;
  Status status;
  const api::Pod* driver = nullptr;  // Of the current attempt.
};

Position position_of(const Spec& spec, const model::Snapshot& snapshot);
model::Assessment assess(const Spec& spec, const model::Snapshot& snapshot, const Position& position,
                         const model::Desired& desired);

}  // namespace sparkops::apache
