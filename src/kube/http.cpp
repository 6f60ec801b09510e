#include "sparkops/kube/http.hpp"

#include <future>
#include <mutex>
#include <thread>

#include "kube/bridge.hpp"
#include "kube/curl_handle.hpp"
#include "kube/upgrade.hpp"
#include "sparkops/base/error.hpp"

namespace sparkops::kube {
namespace {

constexpr std::size_t largest_answer = std::size_t{512} << 20U;

}  // namespace

/// One request. Its callbacks run on the loop's thread, while its caller waits.
class Transfer {
 public:
  Transfer(const Dial& dial, const Request& request) : request_(request), handle_(dial, request) {
    handle_.set(CURLOPT_PRIVATE, this);
    set_message();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] CURL* handle() const { return handle_.get(); }
  [[nodiscard]] CurlHandle& options() { return handle_; }
  [[nodiscard]] bool cancelled() const { return request_.cancelled && request_.cancelled(); }
  std::future<HttpResult> result() { return done_.get_future(); }

  void finish(CURLcode code) {
    HttpResult result = handle_.result_of(ended_by_reader_ ? CURLE_OK : code);
    result.response = std::move(response_);
    // The caller may destroy this object as soon as the value is set.
    std::promise<HttpResult> done = std::move(done_);
    done.set_value(std::move(result));
  }

 private:
  void set_message() {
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

  static std::size_t on_read(char* buffer, std::size_t /*one*/, std::size_t room, Transfer* self) {
    const std::size_t size = self->request_.body.copy(buffer, room, self->sent_);
    self->sent_ += size;
    return size;
  }

  static std::size_t on_header(const char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    take_header_line({data, size}, self->response_);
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

  const Request& request_;
  CurlHandle handle_;
  std::size_t sent_ = 0;
  bool ended_by_reader_ = false;
  Response response_;
  std::promise<HttpResult> done_;
};

class Http::Loop {
 public:
  Loop() {
    set_up_networking();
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
  if (request.upgrades) return upgrade(dial, request);
  Transfer transfer(dial, request);
  std::future<HttpResult> result = transfer.result();
  std::optional<Bridge> bridge;
  if (request.tunnel) bridge.emplace(*request.tunnel, transfer.options());
  loop_->submit(&transfer);
  const auto is_over_within = [&](Duration wait) { return result.wait_for(wait) == std::future_status::ready; };
  const std::optional<Error> broken = bridge ? bridge->carry(is_over_within) : std::nullopt;
  HttpResult done = result.get();
  if (broken && done.failure != HttpFailure::None && done.failure != HttpFailure::Cancelled) throw Error(*broken);
  return done;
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
