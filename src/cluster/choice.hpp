#pragma once

#include "cluster/survey.hpp"
#include "cluster/targets.hpp"

namespace sparkops::cluster {

/// The kinds and names that must be read for some targets in one namespace.
std::vector<Survey::KindScope> scopes_for(const Session& session, const Selection& selection,
                                          const std::vector<Target>& targets);

/// Picks the resources that the targets mean from a survey, each with the pods that have its name label. Throws where a
/// target has no match.
Selected choose(const Session& session, const std::vector<Target>& targets, Survey& survey);

/// A resource that is only in a file.
judge::Resource file_resource(const Target& target);

}  // namespace sparkops::cluster
