#pragma once

#include <future>

#include "kube/curl_handle.hpp"

namespace sparkops::kube {

/// One request. Its callbacks run on the loop's thread, while its caller waits.
class Transfer {
 public:
  Transfer(const Dial& dial, const Request& request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  [[nodiscard]] CurlHandle& options() { return handle_; }
  [[nodiscard]] bool cancelled() const { return request_.cancelled && request_.cancelled(); }
  std::future<HttpResult> result() { return done_.get_future(); }
  void finish(CURLcode code);

 private:
  static std::size_t on_read(char* buffer, std::size_t one, std::size_t room, Transfer* self);
  static std::size_t on_header(const char* data, std::size_t one, std::size_t size, Transfer* self);
  static std::size_t on_body(const char* data, std::size_t one, std::size_t size, Transfer* self);

  const Request& request_;
  CurlHandle handle_;
  std::size_t sent_ = 0;
  std::size_t header_bytes_ = 0;
  std::size_t held_ = 0;
  std::optional<std::size_t> exceeded_;  // The size limit that the reply passed, if it did.
  bool ended_by_reader_ = false;
  Response response_;
  std::promise<HttpResult> done_;
};

}  // namespace sparkops::kube
