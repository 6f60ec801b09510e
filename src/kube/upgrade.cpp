#include "kube/upgrade.hpp"

#include <algorithm>

#include "kube/curl_handle.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::kube {
namespace {

class RawConnection final : public net::Stream {
 public:
  RawConnection(const Dial& dial, const Request& request) : handle_(dial, request) {
    handle_.set(CURLOPT_CONNECT_ONLY, 1L);
    handle_.set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    handle_.set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  }

  HttpResult connect() {
    const CURLcode code = curl_easy_perform(handle_.get());
    curl_easy_getinfo(handle_.get(), CURLINFO_ACTIVESOCKET, &socket_);
    net::keep_from_children(descriptor());
    return handle_.result_of(code);
  }

  [[nodiscard]] int descriptor() const override { return static_cast<int>(socket_); }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    std::size_t size = 0;
    return went_through(curl_easy_recv(handle_.get(), buffer.data(), buffer.size(), &size)) ? std::optional(size)
                                                                                            : std::nullopt;
  }

  std::size_t write(std::string_view bytes) override {
    std::size_t size = 0;
    return went_through(curl_easy_send(handle_.get(), bytes.data(), bytes.size(), &size)) ? size : 0;
  }

 private:
  [[nodiscard]] bool went_through(CURLcode code) const {
    if (code != CURLE_OK && code != CURLE_AGAIN) throw Error(Fault::Unavailable, "", handle_.result_of(code).detail);
    return code == CURLE_OK;
  }

  CurlHandle handle_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
};

std::string head_of(const Dial& dial, const Request& request) {
  std::string head = fmt::format("GET {} HTTP/1.1\r\nUser-Agent: {}\r\n", request.path, user_agent());
  if (std::ranges::count(request.headers, "Host", &Headers::value_type::first) == 0)
    head += fmt::format("Host: {}\r\n", Url::parse(dial.origin).value().authority);
  for (const auto& [name, value] : request.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

/// One request and its answer, within the request's time.
class Exchange {
 public:
  Exchange(net::Stream& stream, const Request& request) : stream_(stream), request_(request) {}

  void send(std::string_view bytes) {
    for (bytes.remove_prefix(stream_.write(bytes)); !bytes.empty(); bytes.remove_prefix(stream_.write(bytes)))
      await({stream_.descriptor(), false, true});
  }

  Response receive() {
    Response response;
    for (std::string line = next_line(); !text::trim(line).empty(); line = next_line())
      take_header_line(line, response);
    // If a refusal is chunked, its first chunk is enough to give the reason.
    const bool is_chunked = response.header("transfer-encoding") == "chunked";
    const std::int64_t size = is_chunked ? std::strtoll(next_line().c_str(), nullptr, 16)
                                         : text::to_integer(response.header("content-length")).value_or(0);
    while (response.status != 101 && std::ssize(response.body) < std::min<std::int64_t>(size, longest_part))
      response.body += next_byte();
    return response;
  }

 private:
  static constexpr std::size_t longest_part = 65'536;

  void await(net::Interest interest) const {
    if (request_.cancelled && request_.cancelled()) throw Error(Fault::Interrupted, "", "interrupted");
    if (stopwatch_.exceeded(request_.timeout)) throw Error(Fault::Timeout, "", "no answer to the upgrade");
    net::await({interest}, Duration(50));
  }

  /// Reads a byte at a time, because what follows the HTTP head belongs to the next protocol.
  char next_byte() {
    char byte = 0;
    std::optional<std::size_t> size;
    while (!(size = stream_.read({&byte, 1}))) await({stream_.descriptor(), true});
    if (size == 0U || ++received_ > 2 * longest_part) throw Error(Fault::Failed, "", "the answer is not whole");
    return byte;
  }

  std::string next_line() {
    std::string line;
    while (!line.ends_with('\n')) line += next_byte();
    return line;
  }

  net::Stream& stream_;
  const Request& request_;
  Stopwatch stopwatch_;
  std::size_t received_ = 0;
};

}  // namespace

HttpResult upgrade(const Dial& dial, const Request& request) {
  auto connection = std::make_shared<RawConnection>(dial, request);
  HttpResult result = connection->connect();
  if (result.failure != HttpFailure::None) return result;
  try {
    Exchange exchange(*connection, request);
    exchange.send(head_of(dial, request));
    result.response = exchange.receive();
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) return {.failure = HttpFailure::Cancelled};
    return {.failure = error.fault() == Fault::Timeout ? HttpFailure::Timeout : HttpFailure::Broken,
            .detail = error.cause()};
  }
  if (result.response.status == 101) result.response.stream = std::move(connection);
  return result;
}

}  // namespace sparkops::kube
