#pragma once

#include <optional>
#include <string>

#include "sparkops/kube/client.hpp"

namespace sparkops::expose {

struct StoredCertificate {
  enum class Status { Read, Missing, Unreadable };
  Status status = Status::Unreadable;
  std::string chain;  // PEM, with the Secret's ca.crt if it has one.
};

StoredCertificate read_certificate(kube::Client& client, const api::Ref& secret);

struct CertificateFacts {
  bool names_host = false;
  Time expires;
};

/// Reads the first certificate in the chain. Empty when there is none.
std::optional<CertificateFacts> inspect_certificate(const std::string& chain, const std::string& host);

}  // namespace sparkops::expose
