#include "sparkops/kube/http.hpp"

#include <curl/curl.h>
#ifdef SPARKOPS_STATIC_GLIBC
#include <nss.h>
#endif

#include <array>
#include <cstring>
#include <filesystem>
#include <future>
#include <mutex>
#include <thread>

#include "sparkops/base/error.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::kube {
namespace {

constexpr long connect_seconds = 8;
constexpr std::size_t largest_answer = std::size_t{512} << 20U;

/// Looked up at run time, because a static binary runs on every distribution.
std::string system_bundle() {
  if (std::string named = system::variable("SSL_CERT_FILE"); !named.empty()) return named;
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    std::error_code error;
    if (std::filesystem::exists(path, error)) return path;
  }
  return {};
}

CURLcode set_up_networking() {
#ifdef SPARKOPS_STATIC_GLIBC
  // These two are built in. Any other in nsswitch.conf would be loaded from the machine's own, different glibc.
  __nss_configure_lookup("hosts", "files dns");
#endif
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

/// One request. Its callbacks run on the loop's thread, while its caller waits.
class Transfer {
 public:
  Transfer(const Dial& dial, const Request& request) : request_(request), proxied_(!dial.proxy.empty()) {
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set_route(dial);
    set_tls(dial.tls);
    set_message();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_easy_cleanup(handle_);
    curl_slist_free_all(headers_);
    curl_slist_free_all(connect_to_);
  }

  [[nodiscard]] CURL* handle() const { return handle_; }
  [[nodiscard]] bool cancelled() const { return request_.cancelled && request_.cancelled(); }
  std::future<HttpResult> result() { return done_.get_future(); }

  void finish(CURLcode code) {
    curl_off_t sent_at = 0;
    curl_easy_getinfo(handle_, CURLINFO_PRETRANSFER_TIME_T, &sent_at);
    HttpResult result{.response = std::move(response_),
                      .detail = detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code)};
    result.failure = ended_by_reader_ ? HttpFailure::None : classify(code, result.detail, sent_at > 0, proxied_);
    // The caller may destroy this object as soon as the value is set.
    std::promise<HttpResult> done = std::move(done_);
    done.set_value(std::move(result));
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_, option, value);
  }

  void set_blob(CURLoption option, std::string bytes) {
    curl_blob blob{bytes.data(), bytes.size(), CURL_BLOB_COPY};
    if (!bytes.empty()) set(option, &blob);
  }

  void set_route(const Dial& dial) {
    set(CURLOPT_URL, (dial.origin + request_.path).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_PROXY, (dial.proxy.starts_with("socks5://") ? "socks5h" + dial.proxy.substr(6) : dial.proxy).c_str());
    set(CURLOPT_NOPROXY, "");
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (!dial.address.empty()) {
      connect_to_ = curl_slist_append(nullptr, ("::" + dial.address).c_str());
      set(CURLOPT_CONNECT_TO, connect_to_);
    }
    const bool cleartext_http2 = dial.http2_only && dial.origin.starts_with("http:");
    set(CURLOPT_HTTP_VERSION,
        static_cast<long>(cleartext_http2 ? CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE : CURL_HTTP_VERSION_2TLS));
    if (dial.origin.starts_with("https:")) set(CURLOPT_PIPEWAIT, 1L);
    if (dial.compress) set(CURLOPT_ACCEPT_ENCODING, "gzip");
    set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeout.count()));
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TCP_KEEPIDLE, 15L);
    set(CURLOPT_TCP_KEEPINTVL, 5L);
  }

  void set_tls(const Tls& tls) {
    set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    set(CURLOPT_SSL_VERIFYPEER, tls.insecure ? 0L : 1L);
    set(CURLOPT_SSL_VERIFYHOST, tls.insecure ? 0L : 2L);
    const bool uses_system = tls.authorities.empty() || tls.add_to_system;
    const std::string bundle = uses_system && !tls.insecure ? system_bundle() : "";
    const std::string folder = uses_system ? system::variable("SSL_CERT_DIR") : "";
    set(CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
    set(CURLOPT_CAINFO, bundle.empty() || !tls.authorities.empty() ? nullptr : bundle.c_str());
    if (!bundle.empty()) set(CURLOPT_PROXY_CAINFO, bundle.c_str());
    if (!tls.authorities.empty())
      set_blob(CURLOPT_CAINFO_BLOB, tls.authorities + "\n" + (bundle.empty() ? "" : system::read_file(bundle)));
    set_blob(CURLOPT_SSLCERT_BLOB, tls.certificate);
    set_blob(CURLOPT_SSLKEY_BLOB, tls.key);
    set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would prompt.
  }

  void set_message() {
    set(CURLOPT_USERAGENT, (std::string(product_name) + "/" + std::string(product_version())).c_str());
    headers_ = curl_slist_append(nullptr, "Expect:");
    for (const auto& [name, value] : request_.headers)
      headers_ = curl_slist_append(headers_, (name + ": " + value).c_str());
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_HEADERFUNCTION, &Transfer::on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
    if (request_.method == "GET") return;
    // libcurl resends a request whose kept connection died. A body that cannot be rewound prevents that.
    set(CURLOPT_POST, 1L);
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_READFUNCTION, &Transfer::on_read);
    set(CURLOPT_READDATA, this);
  }

  static std::size_t on_read(char* buffer, std::size_t /*one*/, std::size_t room, Transfer* self) {
    const std::size_t size = self->request_.body.copy(buffer, room, self->sent_);
    self->sent_ += size;
    return size;
  }

  static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    const std::string_view line = text::trim({data, size});
    if (line.starts_with("HTTP/")) {
      self->response_ = {.status =
                             static_cast<int>(text::to_integer(text::cut(line, ' ').second.substr(0, 3)).value_or(0))};
    } else if (!line.empty()) {
      const auto [name, value] = text::cut(line, ':');
      self->response_.headers.emplace_back(text::lower(name), text::trim(value));
    }
    return size;
  }

  static std::size_t on_body(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    if (self->request_.on_data && self->response_.status == 200) {
      self->ended_by_reader_ = !self->request_.on_data({data, size});
      return self->ended_by_reader_ ? 0 : size;
    }
    self->response_.body.append(data, size);
    return self->response_.body.size() > largest_answer ? 0 : size;
  }

  CURL* handle_ = curl_easy_init();
  const Request& request_;
  bool proxied_;
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::size_t sent_ = 0;
  bool ended_by_reader_ = false;
  Response response_;
  std::promise<HttpResult> done_;
};

class Http::Loop {
 public:
  Loop() {
    [[maybe_unused]] static const CURLcode initialised = set_up_networking();
    multi_ = curl_multi_init();
    thread_ = std::thread([this] { run(); });
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    submit(nullptr);
    thread_.join();
    curl_multi_cleanup(multi_);
  }

  /// Null ends the loop.
  void submit(Transfer* transfer) {
    const std::scoped_lock lock(mutex_);
    submitted_.push_back(transfer);
    curl_multi_wakeup(multi_);
  }

 private:
  void run() {
    constexpr int cancellation_check_ms = 50;
    while (admit()) {
      int count = 0;
      curl_multi_perform(multi_, &count);
      while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
        Transfer* transfer = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(transfer, message->data.result);
      }
      for (Transfer* transfer : std::vector(running_)) {
        if (transfer->cancelled()) finish(transfer, CURLE_ABORTED_BY_CALLBACK);
      }
      curl_multi_poll(multi_, nullptr, 0, cancellation_check_ms, nullptr);
    }
  }

  bool admit() {
    const std::scoped_lock lock(mutex_);
    for (Transfer* transfer : std::exchange(submitted_, {})) {
      if (transfer == nullptr) return false;
      curl_multi_add_handle(multi_, transfer->handle());
      running_.push_back(transfer);
    }
    return true;
  }

  void finish(Transfer* transfer, CURLcode code) {
    curl_multi_remove_handle(multi_, transfer->handle());
    std::erase(running_, transfer);
    transfer->finish(code);
  }

  CURLM* multi_ = nullptr;
  std::mutex mutex_;
  std::vector<Transfer*> submitted_;
  std::vector<Transfer*> running_;
  std::thread thread_;
};

Http::Http() : loop_(std::make_unique<Loop>()) {}
Http::~Http() = default;

HttpResult Http::send(const Dial& dial, const Request& request) {
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw Error(Fault::Input, "", "the value for the " + name + " header has a line break in it");
    }
  }
  Transfer transfer(dial, request);
  std::future<HttpResult> result = transfer.result();
  loop_->submit(&transfer);
  return result.get();
}

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
    return std::nullopt;
  const auto part = [&](CURLUPart which, unsigned flags) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, flags);
    std::string copy = value != nullptr ? value : "";
    curl_free(value);
    return copy;
  };
  Url url{.scheme = part(CURLUPART_SCHEME, 0),
          .host = part(CURLUPART_HOST, 0),
          .port = static_cast<int>(text::to_integer(part(CURLUPART_PORT, CURLU_DEFAULT_PORT)).value_or(0)),
          .path = part(CURLUPART_PATH, 0)};
  const std::string port = part(CURLUPART_PORT, 0);
  url.authority = port.empty() ? url.host : url.host + ":" + port;
  while (url.path.ends_with('/')) url.path.pop_back();
  return url;
}

bool Url::is_loopback() const {
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

std::string Response::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return {};
}

}  // namespace sparkops::kube
