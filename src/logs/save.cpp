#include <algorithm>
#include <atomic>
#include <fstream>

#include "logs/sources.hpp"
#include "logs/wanted.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::logs {
namespace {

namespace fs = std::filesystem;

/// Sets `is_full` where the disk takes no more, which ends every download.
void write_file(const fs::path& path, const Wanted& wanted, std::atomic<bool>& is_full) {
  constexpr std::uint64_t largest_file = std::uint64_t{2} << 30U;
  std::error_code ignored;  // A failure shows when the file is opened.
  fs::create_directories(path.parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write, ignored);
  std::atomic<std::uint64_t> size = 0;
  const auto take = [&](std::string_view piece) {
    size += piece.size();
    if (size <= largest_file && !(file << piece)) is_full = true;
  };
  const auto must_stop = [&] { return is_full || size > largest_file; };
  try {
    if (file && !is_full) wanted.fetch({take, [&] { return must_stop() || interrupt::requested(); }, longest_download});
  } catch (const Error&) {
    if (!must_stop()) throw;
  }
  if (!file.flush() || is_full) throw Error(Fault::Failed, "", "it cannot be written");
  if (size > largest_file) throw Error(Fault::TooLarge, "", "it is larger than the limit of 2 GiB");
}

Saved save_pods(const cluster::Session& session, const judge::Reconciliation& reconciliation, const api::Pod* server,
                const std::vector<api::Pod>& pods, const Options& options,
                const std::function<fs::path(const std::string& pod)>& folder_of) {
  constexpr std::size_t fetched_at_once = 4;  // Ray's dashboard turns away more than a few.
  Saved saved;
  std::vector<Wanted> wanted;
  for (const api::Pod& pod : pods)
    add_containers(session.client, pod, {.container = options.container, .timestamps = true}, wanted);
  inspect::PodProxy access(session.client);
  if (options.container.empty()) saved.missing = add_server_files(access, reconciliation, server, pods, wanted);

  session.console.waiting(fmt::format("fetching {}", text::count(wanted.size(), "file")));
  const auto path_of = [&](std::size_t index) { return folder_of(wanted[index].pod) / wanted[index].path; };
  std::vector<std::string> faults(wanted.size());
  std::atomic<bool> is_full = false;
  for_each_index(wanted.size(), fetched_at_once, [&](std::size_t index) {
    try {
      write_file(path_of(index), wanted[index], is_full);
    } catch (const Error& fault) {
      if (fault.fault() == Fault::Interrupted || fault.fault() == Fault::Forbidden) throw;
      faults[index] = fault.cause();
    }
  });
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (faults[index].empty()) saved.files.push_back(path_of(index));
    if (!faults[index].empty())
      saved.missing.push_back((wanted[index].pod / wanted[index].path).string() + " is not whole: " + faults[index]);
    saved.has_lost_file = saved.has_lost_file || !faults[index].empty();
  }
  return saved;
}

}  // namespace

Saved save(const cluster::Session& session, const judge::Resource& resource, const Options& options,
           const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    throw Error(Fault::Input, folder.string(), "exists, and is not an empty folder",
                "Name a new one: nothing is overwritten.");
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  check_choice(reconciliation, options);
  const std::vector<Source> sources = sources_in(reconciliation, options);
  if (sources.empty()) throw no_pods(reconciliation);
  make_private_folder(folder);

  std::vector<api::Pod> pods;
  pods.reserve(sources.size());
  for (const Source& source : sources) pods.push_back(*resource.snapshot.find_pod(source.uid));
  return save_pods(session, reconciliation, reconciliation.server(), pods, options,
                   [&](const std::string& pod) { return folder / pod; });
}

Saved save_departing(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                     const api::Pod* server, const std::vector<api::Pod>& pods, const fs::path& folder) {
  StringMap names;
  for (const api::Pod& pod : pods) names[pod.meta.name] = pod.meta.name + "-" + pod.meta.uid.substr(0, 8);
  return save_pods(session, reconciliation, server, pods, {},
                   [&](const std::string& pod) { return folder / names.at(pod); });
}

void make_private_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error); error)
    throw Error(Fault::Input, folder.string(), "cannot create it: " + error.message());
  if (fs::permissions(folder, fs::perms::owner_all, error); error)
    throw Error(Fault::Input, folder.string(), "cannot make it private: " + error.message());
}

}  // namespace sparkops::logs
