#pragma once

#include "sparkops/judge/trouble.hpp"
#include "sparkops/kube/client.hpp"

/// The Events and log lines that tell why a pod is in trouble.
namespace sparkops::inspect {

/// The cause, followed by the last lines of a crashed container's log.
std::string explain(kube::Client& client, const api::Pod& pod, const judge::Trouble& trouble);

/// The end of the container's log: of its previous run if that crashed, and otherwise of the current one.
std::string telling_log(kube::Client& client, const api::Pod& pod, const std::string& container);

/// The object's Events, oldest first. With no uid, it includes those of earlier objects that had the same name.
std::vector<judge::Event> list_events(kube::Client& client, const api::Ref& object, const std::string& uid);
/// Like `list_events`, but empty where the user may not list Events.
std::vector<judge::Event> recent_events(kube::Client& client, const api::Ref& object, const std::string& uid = {});

}  // namespace sparkops::inspect
