#pragma once

#include "sparkops/model/pod_access.hpp"

/// Logs that no container prints, and that the server hands out.
namespace sparkops::model {

struct LogFile {
  std::string pod;   // The pod that has the file.
  std::string path;  // Below that pod's log folder, as the server names it.
  PodRequest request;
  bool is_telling = false;  // One of the few that people read first when something is wrong.
};

struct LogFiles {
  std::vector<LogFile> files;
  std::vector<std::string> unlisted;  // Why the files of some pods are missing.
};

/// Where a job's own output is. With every field empty, it has no place yet.
struct Output {
  std::string set;
  std::string container;
  std::string job;  // For Workload::job_log.
};

struct JobLog {
  std::optional<PodRequest> whole;  // Empty until the job has a place to run.
  PodRequest growing;               // Streams the log from its start, and follows it.
  bool has_ended = false;
  std::optional<std::string> text;  // The whole log so far, from a server that cannot stream it.
};

}  // namespace sparkops::model
