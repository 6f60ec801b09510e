#pragma once

#include "sparkops/model/pod_access.hpp"

/// Logs that no container prints, and that the server hands out.
namespace sparkops::model {

struct LogFile {
  std::string pod;   // That holds it.
  std::string path;  // Below that pod's log folder, as the server names it.
  PodRequest request;
};

struct LogFiles {
  std::vector<LogFile> files;
  std::vector<std::string> unlisted;  // Why some pods' are missing.
};

/// Where a job's own output is. With every field empty, it has no place yet.
struct Output {
  std::string set;
  std::string container;
  std::string job;  // For Workload::job_log.
};

struct JobLog {
  std::optional<PodRequest> whole;  // Empty until the job has a place to run.
  PodRequest growing;               // The same from its start, and then all that is added.
  bool has_ended = false;
  std::optional<std::string> text;  // All of it so far, from a server that can stream none.
};

}  // namespace sparkops::model
