#include "logs/wanted.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"

namespace sparkops::logs {
namespace {

/// The server chooses the names. On Windows "\a" and "C:a" count as relative, and have a root all the same.
bool stays_inside(const std::filesystem::path& path) {
  return !path.has_root_path() && std::ranges::count(path, "..") == 0;
}

}  // namespace

void add_containers(kube::Client& client, const api::Pod& pod, const kube::LogOptions& options,
                    std::vector<Wanted>& wanted) {
  for (const api::ContainerStatus& container : pod.containers) {
    if (!options.container.empty() && container.name != options.container) continue;
    for (const bool previous : {false, true}) {
      if (previous ? container.restarts == 0 : !container.has_run()) continue;
      kube::LogOptions asked = options;
      asked.container = container.name;
      asked.previous = previous;
      wanted.push_back({pod.meta.name, container.name + (previous ? ".previous.log" : ".log"),
                        [&client, ref = pod.ref(), asked](const kube::Download& download) {
                          client.stream_logs(ref, asked, download);
                        }});
    }
  }
}

std::vector<std::string> add_server_files(inspect::PodProxy& access, const judge::Reconciliation& reconciliation,
                                          const api::Pod* server, const std::vector<api::Pod>& pods,
                                          std::vector<Wanted>& wanted) {
  std::vector<std::string> missing;
  try {
    const model::LogFiles found =
        reconciliation.workload->log_files(access, server != nullptr ? *server : api::Pod(), pods);
    missing = found.unlisted;
    for (const model::LogFile& file : found.files) {
      if (!stays_inside(file.path)) {
        missing.push_back(fmt::format("\"{}\" would lie outside the folder", file.path));
        continue;
      }
      wanted.push_back({file.pod, std::filesystem::path("files") / file.path,
                        [&access, server, request = file.request](const kube::Download& download) {
                          access.download(*server, request, download);
                        },
                        file.is_telling});
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    missing.push_back("only the containers' logs are saved: " + error.cause());
  }
  return missing;
}

}  // namespace sparkops::logs
