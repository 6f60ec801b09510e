#include "expose/certificate.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <ctime>

#include "sparkops/base/crypto.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::expose {

StoredCertificate read_certificate(kube::Client& client, const api::Ref& secret) {
  if (secret.name.empty()) return {};
  const auto stored = kube::if_allowed([&] { return client.get(secret); });
  if (stored.unread) return {};
  if (!stored.value) return {StoredCertificate::Status::Missing};
  const Json& data = json::at(stored.value->body, "data");
  const auto part = [&](const char* key) {
    return crypto::base64_decode(json::text(json::member(data, key))).value_or("");
  };
  return {StoredCertificate::Status::Read, part("tls.crt") + "\n" + part("ca.crt")};
}

std::optional<CertificateFacts> inspect_certificate(const std::string& chain, const std::string& host) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(chain.data(), static_cast<int>(chain.size())),
                                                        BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free);
  std::tm end{};
  if (!certificate || ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) != 1) return std::nullopt;
  const auto day = std::chrono::year(end.tm_year + 1900) / (end.tm_mon + 1) / end.tm_mday;
  const std::string name = host.starts_with("*.") ? "any" + host.substr(1) : host;
  return CertificateFacts{
      .names_host = name.empty() || X509_check_host(certificate.get(), name.data(), name.size(), 0, nullptr) == 1,
      .expires = std::chrono::sys_days(day) + std::chrono::seconds((end.tm_hour * 60 + end.tm_min) * 60 + end.tm_sec)};
}

}  // namespace sparkops::expose
