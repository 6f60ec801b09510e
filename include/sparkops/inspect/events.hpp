#pragma once

#include "sparkops/judge/trouble.hpp"
#include "sparkops/kube/client.hpp"

/// The Events and log lines that tell why a pod is in trouble.
namespace sparkops::inspect {

/// The cause, followed by the last lines of a crashed container's log.
std::string explain(kube::Client& client, const api::Pod& pod, const judge::Trouble& trouble);

/// The end of the log of the run that tells most: the one that crashed, if any did.
std::string telling_log(kube::Client& client, const api::Pod& pod, const std::string& container);

/// Oldest first. With no uid, those of every object that has had its name.
std::vector<judge::Event> list_events(kube::Client& client, const api::Ref& object, const std::string& uid);
/// The same, or none where they may not be read.
std::vector<judge::Event> recent_events(kube::Client& client, const api::Ref& object, const std::string& uid = {});

}  // namespace sparkops::inspect
