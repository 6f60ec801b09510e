#pragma once

#include "expose/call.hpp"
#include "expose/certificate.hpp"
#include "sparkops/expose/proof.hpp"

namespace sparkops::expose {

struct Call {
  Proof proof;
  bool was_answered = false;  // By the controller, and wrongly.
  bool met_gate = false;      // One that is not known to be the pod's.
  bool is_final = false;      // Waiting would not change it.
};

/// Calls one address as its clients would, and holds the answer against the pod's own.
class Caller {
 public:
  Caller(kube::Client& client, const judge::Reconciliation& reconciliation, route::Address address);

  /// By the host's name, or else at `controller`. A redirect to HTTPS changes the address for good.
  Call call(const std::string& controller, const StoredCertificate& certificate);
  [[nodiscard]] const route::Address& address() const { return address_; }
  bool pod_listens();

 private:
  [[nodiscard]] Proof judge_failure(const kube::HttpResult& result, const StoredCertificate& certificate) const;
  Call judge(const Answer& answer, const kube::Dial& dial, const kube::Response& response);
  bool is_another_server(const kube::Dial& dial);
  model::PodReply ask_pod(const std::string& path);

  kube::Client& client_;
  const judge::Reconciliation& reconciliation_;
  route::Address address_;
};

}  // namespace sparkops::expose
