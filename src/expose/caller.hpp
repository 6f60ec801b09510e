#pragma once

#include "expose/call.hpp"
#include "expose/certificate.hpp"
#include "sparkops/expose/proof.hpp"

namespace sparkops::expose {

struct Call {
  Proof proof;
  bool was_answered = false;  // The controller answered, and with a wrong answer.
  bool met_gate = false;      // A login answered that is not known to be the pod's.
  bool is_final = false;      // Waiting would not change the result.
};

/// Calls one address as its clients would, and compares the answer with the pod's own.
class Caller {
 public:
  Caller(kube::Client& client, const judge::Reconciliation& reconciliation, route::Address address);

  /// Calls `controller` if it is given, and otherwise the host's name. A redirect to HTTPS changes `address()` for
  /// good.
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
