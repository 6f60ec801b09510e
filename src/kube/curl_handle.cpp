#include "kube/curl_handle.hpp"

#include <filesystem>

#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::kube {
namespace {

constexpr long connect_seconds = 8;

/// Looked up at run time, because a static binary runs on every distribution.
std::string system_bundle() {
  if (std::string named = system::variable("SSL_CERT_FILE"); !named.empty()) return named;
  for (const std::filesystem::path& path : platform::authority_bundles()) {
    std::error_code error;
    if (std::filesystem::exists(path, error)) return path.string();
  }
  return {};
}

CURLcode start_libcurl() {
  net::start();
  return curl_global_init(CURL_GLOBAL_DEFAULT);
}

HttpFailure classify(CURLcode code, std::string_view detail, bool connected, bool proxied) {
  switch (code) {
    case CURLE_OK:
      return HttpFailure::None;
    case CURLE_COULDNT_RESOLVE_HOST:
      return HttpFailure::Dns;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_PROXY:
      return HttpFailure::Proxy;
    case CURLE_COULDNT_CONNECT:
      return proxied ? HttpFailure::Proxy : HttpFailure::Connect;
    case CURLE_OPERATION_TIMEDOUT:
      return connected ? HttpFailure::Timeout : HttpFailure::Connect;
    case CURLE_PEER_FAILED_VERIFICATION:
      return text::contains_any(detail, {"subject name", "expired", "not yet valid"})
                 ? HttpFailure::WrongCertificate
                 : HttpFailure::UntrustedCertificate;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
      return HttpFailure::Handshake;
    case CURLE_ABORTED_BY_CALLBACK:
      return HttpFailure::Cancelled;
    default:
      return text::contains(detail, "CONNECT") ? HttpFailure::Proxy : HttpFailure::Broken;
  }
}

}  // namespace

void set_up_networking() {
  [[maybe_unused]] static const CURLcode started = start_libcurl();
}

std::string user_agent() {
  return std::string(product_name) + "/" + std::string(product_version());
}

void take_header_line(std::string_view line, Response& response) {
  line = text::trim(line);
  if (line.starts_with("HTTP/")) {
    response = {.status = static_cast<int>(text::to_integer(text::cut(line, ' ').second.substr(0, 3)).value_or(0))};
  } else if (!line.empty()) {
    const auto [name, value] = text::cut(line, ':');
    response.headers.emplace_back(text::lower(name), text::trim(value));
  }
}

CurlHandle::CurlHandle(const Dial& dial, const Request& request) : proxied_(!dial.proxy.empty()) {
  set(CURLOPT_ERRORBUFFER, detail_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set_route(dial, request);
  set_tls(dial.tls);
}

CurlHandle::~CurlHandle() {
  curl_easy_cleanup(handle_);
  for (curl_slist* list : lists_) curl_slist_free_all(list);
}

void CurlHandle::set_list(CURLoption option, const std::vector<std::string>& items) {
  curl_slist*& list = lists_.emplace_back();
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  set(option, list);
}

HttpResult CurlHandle::result_of(CURLcode code) const {
  curl_off_t sent_at = 0;
  curl_easy_getinfo(handle_, CURLINFO_PRETRANSFER_TIME_T, &sent_at);
  const std::string detail = detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code);
  return {.failure = classify(code, detail, sent_at > 0, proxied_), .detail = detail};
}

void CurlHandle::set_blob(CURLoption option, std::string bytes) {
  curl_blob blob{bytes.data(), bytes.size(), CURL_BLOB_COPY};
  if (!bytes.empty()) set(option, &blob);
}

void CurlHandle::set_route(const Dial& dial, const Request& request) {
  set(CURLOPT_URL, (dial.origin + request.path).c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_PROXY, (dial.proxy.starts_with("socks5://") ? "socks5h" + dial.proxy.substr(6) : dial.proxy).c_str());
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (!dial.address.empty()) set_list(CURLOPT_CONNECT_TO, {"::" + dial.address});
  const bool cleartext_http2 = dial.http2_only && dial.origin.starts_with("http:");
  set(CURLOPT_HTTP_VERSION,
      static_cast<long>(cleartext_http2 ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE : CURL_HTTP_VERSION_2TLS));
  if (dial.origin.starts_with("https:")) set(CURLOPT_PIPEWAIT, 1L);
  if (dial.compress) set(CURLOPT_ACCEPT_ENCODING, "gzip");
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 15L);
  set(CURLOPT_TCP_KEEPINTVL, 5L);
}

void CurlHandle::set_tls(const Tls& tls) {
  set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  set(CURLOPT_SSL_VERIFYPEER, tls.insecure ? 0L : 1L);
  set(CURLOPT_SSL_VERIFYHOST, tls.insecure ? 0L : 2L);
  const bool uses_system = tls.authorities.empty() || tls.add_to_system;
  const std::string bundle = uses_system && !tls.insecure ? system_bundle() : "";
  const std::string folder = uses_system ? system::variable("SSL_CERT_DIR") : "";
  set(CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
  set(CURLOPT_CAINFO, bundle.empty() || !tls.authorities.empty() ? nullptr : bundle.c_str());
  if (!bundle.empty()) set(CURLOPT_PROXY_CAINFO, bundle.c_str());
  // Windows has a store in place of a file. A cluster with an authority of its own trusts that alone.
  if (uses_system && bundle.empty()) set(CURLOPT_SSL_OPTIONS, static_cast<long>(CURLSSLOPT_NATIVE_CA));
  if (bundle.empty()) set(CURLOPT_PROXY_SSL_OPTIONS, static_cast<long>(CURLSSLOPT_NATIVE_CA));
  if (!tls.authorities.empty())
    set_blob(CURLOPT_CAINFO_BLOB, tls.authorities + "\n" + (bundle.empty() ? "" : system::read_file(bundle)));
  set_blob(CURLOPT_SSLCERT_BLOB, tls.certificate);
  set_blob(CURLOPT_SSLKEY_BLOB, tls.key);
  set(CURLOPT_KEYPASSWD, "");  // Without this, OpenSSL would prompt for a passphrase.
}

}  // namespace sparkops::kube
