#pragma once

#include "cluster/survey.hpp"
#include "cluster/targets.hpp"

namespace sparkops::cluster {

/// Which kinds are read for some targets of one namespace.
std::vector<Survey::KindScope> scopes_for(const Session& session, const Selection& selection,
                                          const std::vector<Target>& targets);

/// Which of the resources in a survey of those scopes are meant, each with the pods that have its name label. Throws
/// where a target has no match.
Selected choose(const Session& session, const std::vector<Target>& targets, Survey& survey);

/// A resource that is only in a file.
judge::Resource file_resource(const Target& target);

}  // namespace sparkops::cluster
