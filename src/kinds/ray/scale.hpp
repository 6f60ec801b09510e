#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

/// Fills in the pods that a group lacks. With no operator, also marks those that it has too many of.
void scale_workers(const Group& group, const model::PodTemplate& wanted, model::OperatorMode mode, model::PodSet& set);
/// The same for the head. If there are two heads, the one that we made goes, with or without an operator.
void scale_head(const model::PodTemplate& wanted, model::OperatorMode mode, model::PodSet& set);

}  // namespace sparkops::ray
