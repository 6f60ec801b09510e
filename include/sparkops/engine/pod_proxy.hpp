#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::engine {

/// Reaches pods through the API server.
class PodProxy final : public model::PodAccess {
 public:
  explicit PodProxy(kube::Client& client) : client_(client) {}

  model::PodReply get(const api::Pod& pod, int port, const std::string& path, const StringMap& headers) override;
  std::string logs(const api::Pod& pod, const std::string& container) override;
  std::optional<std::string> secret(const std::string& ns, const std::string& name, const std::string& key) override;

  /// Whether any request so far could not get through.
  [[nodiscard]] bool was_blocked() const { return blocked_; }

 private:
  kube::Client& client_;
  bool blocked_ = false;
};

}  // namespace sparkops::engine
