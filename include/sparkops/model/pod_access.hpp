#pragma once

#include <optional>
#include <string>

#include "sparkops/api/pod.hpp"

namespace sparkops::model {

struct PodReply {
  enum class Outcome {
    Answered,  // In HTTP.
    NotHttp,   // The port is open and speaks something else, such as gRPC.
    Closed,    // Connection refused.
    Blocked,   // The API server cannot reach the pod, or will not for us.
  };
  Outcome outcome = Outcome::Blocked;
  int status = 0;
  std::string body;  // Or the reason.
};

/// The questions that a kind may put to a running pod.
class PodAccess {
 public:
  virtual ~PodAccess() = default;
  virtual PodReply get(const api::Pod& pod, int port, const std::string& path, const StringMap& headers) = 0;
  /// Empty when they cannot be read.
  virtual std::string logs(const api::Pod& pod, const std::string& container) = 0;
  virtual std::optional<std::string> secret(const std::string& ns, const std::string& name, const std::string& key) = 0;
};

}  // namespace sparkops::model
