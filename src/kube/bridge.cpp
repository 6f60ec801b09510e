#include "kube/bridge.hpp"

namespace sparkops::kube {
namespace {

enum class Flow { Stalled, Moved, Ended };

Flow pass_on(net::Stream& from, std::string& held, net::Stream& to) {
  constexpr std::size_t piece_size = 16'384;
  if (held.empty()) {
    std::array<char, piece_size> piece;
    const auto size = from.read(piece);
    if (!size || size == 0U) return size ? Flow::Ended : Flow::Stalled;
    held.assign(piece.data(), *size);
  }
  const std::size_t written = to.write(held);
  held.erase(0, written);
  return written > 0 ? Flow::Moved : Flow::Stalled;
}

}  // namespace

Bridge::Bridge(net::Stream& pod, CurlHandle& handle) : pod_(pod) {
  const int port = listener_.emplace(std::vector<std::string>{"127.0.0.1"}, 0).port();
  handle.set_list(CURLOPT_CONNECT_TO, {"::127.0.0.1:" + std::to_string(port)});
  handle.set(CURLOPT_SOCKOPTFUNCTION, &Bridge::note_socket);
  handle.set(CURLOPT_SOCKOPTDATA, this);
  handle.set(CURLOPT_FRESH_CONNECT, 1L);
  handle.set(CURLOPT_FORBID_REUSE, 1L);
}

int Bridge::note_socket(Bridge* self, curl_socket_t socket, curlsocktype /*purpose*/) {
  const int port = net::bind_to_loopback(static_cast<int>(socket));
  self->libcurls_port_ = port;
  return port != 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

void Bridge::await_libcurl() {
  net::await(listener_.value().interests(), Duration(50));
  std::unique_ptr<net::Stream> caller = listener_.value().accept();
  if (caller && net::loopback_port_of_peer(caller->descriptor()) == libcurls_port_) libcurl_ = std::move(caller);
}

bool Bridge::pump() {
  net::Stream& libcurl = *libcurl_;
  // Read from the pod first: if writing to it would fail, the reason is waiting to be read.
  const Flow in = pass_on(pod_, inbound_, libcurl);
  const Flow out = in == Flow::Ended ? in : pass_on(libcurl, outbound_, pod_);
  if (in == Flow::Stalled && out == Flow::Stalled)
    net::await({{libcurl.descriptor(), outbound_.empty(), !inbound_.empty()},
                {pod_.descriptor(), inbound_.empty(), !outbound_.empty()}},
               Duration(50));
  return out != Flow::Ended;
}

std::optional<Error> Bridge::carry(const std::function<bool(Duration)>& is_over_within) {
  std::optional<Error> broken;
  try {
    while (!is_over_within({}) && !libcurl_) await_libcurl();
    while (!is_over_within({}) && pump()) continue;
  } catch (const Error& error) {
    broken = error;
  }
  libcurl_.reset();
  listener_.reset();
  while (!is_over_within(std::chrono::seconds(1))) continue;
  return broken;
}

}  // namespace sparkops::kube
