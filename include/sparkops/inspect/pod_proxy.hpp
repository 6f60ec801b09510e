#pragma once

#include "sparkops/judge/reconcile.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::inspect {

/// Reaches pods through the API server: by its pod proxy, and by a tunnel where that does not get through.
class PodProxy final : public model::PodAccess {
 public:
  explicit PodProxy(kube::Client& client) : client_(client) {}

  model::CallReply call(const api::Pod& pod, const model::PodCall& call) override;
  std::string logs(const api::Pod& pod, const std::string& container) override;
  std::optional<std::string> secret(const std::string& ns, const std::string& name, const std::string& key) override;
  std::string account_token(const api::Pod& pod) override;

  /// Streams a pod's answer into `download`. Throws Error unless the request succeeds.
  void download(const api::Pod& pod, const model::PodRequest& request, const kube::Download& download);

  /// Whether any request so far could not get through.
  [[nodiscard]] bool was_blocked() const { return blocked_; }

 private:
  model::PodReply get(const api::Pod& pod, model::Port port, const std::string& path, const StringMap& headers,
                      Duration timeout) override;

  kube::Client& client_;
  bool blocked_ = false;
};

/// What one of the resource's servers is doing. The drain and `activity` both ask this.
model::Work work_on(kube::Client& client, const judge::Reconciliation& reconciliation, const api::Pod& server,
                    const model::Waiver& waiver = {});
/// Whether the server's main container is running.
bool is_up(const judge::Reconciliation& reconciliation, const api::Pod& server);

}  // namespace sparkops::inspect
