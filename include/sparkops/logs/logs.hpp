#pragma once

#include <filesystem>
#include <functional>

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

/// Reads, follows and saves what a resource's pods and jobs have logged.
namespace sparkops::logs {

struct Options {
  std::optional<model::Role> role;  // With no role, group or --all-pods, the server is read.
  std::string group;
  bool all_pods = false;
  std::string container;  // Empty for the one that runs Spark or Ray.
  std::string job;
  std::optional<int> tail;
  std::optional<Time> since;
  bool previous = false;
  bool follow = false;
  int most_followed = 100;

  [[nodiscard]] bool picks_many() const { return all_pods || !group.empty() || (role && role != model::Role::Server); }
};

struct Source {
  api::Ref pod;
  std::string uid;
  std::string group;
  std::string container;
  bool has_log = true;  // False until the container has run.
};

struct Line {
  std::string time;  // As the kubelet wrote it. Empty for a job's.
  std::string text;
  bool is_gap = false;  // The text is ours, and says what may be missing here.
};

/// Called from any thread, one at a time. False once nobody reads any more.
using Reader = std::function<bool(const Source&, const Line&)>;

/// Where the user chose no pod, container or job, picks the resource's main output. Under --follow it waits until that
/// exists, and updates `resource` to that moment.
void choose_output(const cluster::Session& session, judge::Resource& resource, Options& options);

/// Returns false if some pod's log could not be read, after printing why.
bool read_pods(const cluster::Session& session, const judge::Resource& resource, const Options& options,
               const Reader& reader);
/// Follows until Ctrl-C, or until a batch job ends. New pods are followed as they appear.
void follow_pods(const cluster::Session& session, const judge::Resource& resource, const Options& options,
                 const Reader& reader);
void read_job(const cluster::Session& session, const judge::Resource& resource, const Options& options,
              const Reader& reader);

struct Saved {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> missing;  // What was not saved, and why.
  bool has_lost_file = false;        // One of those was there to be had.
};
/// Each container's log, and the files that the server hands out, in a folder for each pod. It overwrites nothing.
Saved save(const cluster::Session& session, const judge::Resource& resource, const Options& options,
           const std::filesystem::path& folder);
/// The same for pods that are about to go. Their successors may have their names, so a pod's folder has its uid too.
Saved save_departing(const cluster::Session& session, const judge::Reconciliation& reconciliation,
                     const api::Pod* server, const std::vector<api::Pod>& pods, const std::filesystem::path& folder);
struct Excerpts {
  StringMap files;                   // The text, unmasked, by "POD/NAME".
  std::vector<std::string> missing;  // What was cut or could not be had, and why.
};
/// The end of each container's log, and of the server's most telling files. It throws only after Ctrl-C.
Excerpts read_excerpts(kube::Client& client, const judge::Reconciliation& reconciliation,
                       const std::vector<api::Pod>& pods);
/// Logs may hold credentials. Throws Fault::Input.
void make_private_folder(const std::filesystem::path& folder);

}  // namespace sparkops::logs
