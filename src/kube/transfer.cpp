#include "kube/transfer.hpp"

#include <atomic>

#include "sparkops/base/format.hpp"

namespace sparkops::kube {
namespace {

/// The bytes that all unfinished transfers hold between them.
std::atomic<std::size_t> bytes_held = 0;
std::atomic<std::size_t> holders = 0;

}  // namespace

Transfer::Transfer(const Dial& dial, const Request& request) : request_(request), handle_(dial, request) {
  handle_.set(CURLOPT_PRIVATE, this);
  handle_.set(CURLOPT_USERAGENT, user_agent().c_str());
  std::vector<std::string> headers{"Expect:"};
  for (const auto& [name, value] : request_.headers) headers.push_back(name + ": " + value);
  handle_.set_list(CURLOPT_HTTPHEADER, headers);
  handle_.set(CURLOPT_HEADERFUNCTION, &Transfer::on_header);
  handle_.set(CURLOPT_HEADERDATA, this);
  handle_.set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  handle_.set(CURLOPT_WRITEDATA, this);
  if (request_.method == "GET") return;
  // libcurl resends a request whose kept connection died. A body that cannot be rewound prevents that.
  handle_.set(CURLOPT_POST, 1L);
  handle_.set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  handle_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
  handle_.set(CURLOPT_READFUNCTION, &Transfer::on_read);
  handle_.set(CURLOPT_READDATA, this);
}

std::size_t Transfer::on_read(char* buffer, std::size_t /*one*/, std::size_t room, Transfer* self) {
  const std::size_t size = self->request_.body.copy(buffer, room, self->sent_);
  self->sent_ += size;
  return size;
}

std::size_t Transfer::on_header(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
  take_header_line({data, size}, self->response_);
  self->header_bytes_ += size;
  if (self->header_bytes_ > limits::headers) self->exceeded_ = limits::headers;
  return self->exceeded_ ? 0 : size;
}

std::size_t Transfer::on_body(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
  if (self->request_.on_data && self->response_.status == 200) {
    self->ended_by_reader_ = !self->request_.on_data({data, size});
    return self->ended_by_reader_ ? 0 : size;
  }
  if (self->held_ == 0 && size > 0) ++holders;
  self->held_ += size;
  const std::size_t share = limits::replies_at_once / std::max<std::size_t>(holders, 1);
  bytes_held += size;
  if (bytes_held > limits::replies_at_once && self->held_ > share) self->exceeded_ = share;
  if (self->held_ > self->request_.largest_reply) self->exceeded_ = self->request_.largest_reply;
  if (self->exceeded_) return 0;
  self->response_.body.append(data, size);
  return size;
}

void Transfer::finish(CURLcode code) {
  HttpResult result = handle_.result_of(ended_by_reader_ ? CURLE_OK : code);
  if (held_ > 0) --holders;
  bytes_held -= held_;
  if (exceeded_) {
    result = {.failure = HttpFailure::TooLarge,
              .detail = fmt::format("the reply is larger than the limit of {} MiB", *exceeded_ / limits::mebibyte)};
    std::string().swap(response_.body);
  }
  result.response = std::move(response_);
  // The caller may destroy this object as soon as the value is set.
  std::promise<HttpResult> done = std::move(done_);
  done.set_value(std::move(result));
}

}  // namespace sparkops::kube
