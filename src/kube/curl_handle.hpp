#pragma once

#include <curl/curl.h>

#include <array>

#include "sparkops/kube/http.hpp"

namespace sparkops::kube {

void set_up_networking();
std::string user_agent();
/// A status line begins a new response.
void take_header_line(std::string_view line, Response& response);

/// A libcurl handle that knows its way to a server: through which proxy, and with which certificates.
class CurlHandle {
 public:
  CurlHandle(const Dial& dial, const Request& request);
  CurlHandle(const CurlHandle&) = delete;
  CurlHandle& operator=(const CurlHandle&) = delete;
  ~CurlHandle();

  [[nodiscard]] CURL* get() const { return handle_; }
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_, option, value);
  }
  void set_list(CURLoption option, const std::vector<std::string>& items);
  /// What the code means, with no response.
  [[nodiscard]] HttpResult result_of(CURLcode code) const;

 private:
  void set_blob(CURLoption option, std::string bytes);
  void set_route(const Dial& dial, const Request& request);
  void set_tls(const Tls& tls);

  CURL* handle_ = curl_easy_init();
  bool proxied_;
  std::vector<curl_slist*> lists_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
};

}  // namespace sparkops::kube
