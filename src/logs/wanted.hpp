#pragma once

#include <filesystem>

#include "sparkops/inspect/pod_proxy.hpp"

/// The logs that some pods have, and how to fetch each.
namespace sparkops::logs {

struct Wanted {
  std::string pod;
  std::filesystem::path path;  // Below the pod's folder.
  std::function<void(const kube::Download&)> fetch;
  bool is_telling = true;
};

/// The present and the previous run of each container, or of the one that `options` names.
void add_containers(kube::Client& client, const api::Pod& pod, const kube::LogOptions& options,
                    std::vector<Wanted>& wanted);
/// The files that the server hands out. Returns what is missing, and why.
std::vector<std::string> add_server_files(inspect::PodProxy& access, const judge::Reconciliation& reconciliation,
                                          const api::Pod* server, const std::vector<api::Pod>& pods,
                                          std::vector<Wanted>& wanted);

}  // namespace sparkops::logs
