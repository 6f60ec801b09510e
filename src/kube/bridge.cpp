#include "kube/bridge.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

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

/// By getsockname or getpeername.
int port_by(int (*name_of)(int, sockaddr*, socklen_t*), int socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  return name_of(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
                 address.sin_addr.s_addr == htonl(INADDR_LOOPBACK)
             ? ntohs(address.sin_port)
             : 0;
}

}  // namespace

Bridge::Bridge(net::Stream& far, CurlHandle& handle) : far_(far) {
  const int port = listener_.emplace(std::vector<std::string>{"127.0.0.1"}, 0).port();
  handle.set_list(CURLOPT_CONNECT_TO, {"::127.0.0.1:" + std::to_string(port)});
  handle.set(CURLOPT_SOCKOPTFUNCTION, &Bridge::note_socket);
  handle.set(CURLOPT_SOCKOPTDATA, this);
  handle.set(CURLOPT_FRESH_CONNECT, 1L);
  handle.set(CURLOPT_FORBID_REUSE, 1L);
}

int Bridge::note_socket(Bridge* self, curl_socket_t socket, curlsocktype /*purpose*/) {
  sockaddr_in any_port{};
  any_port.sin_family = AF_INET;
  any_port.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (bind(socket, reinterpret_cast<sockaddr*>(&any_port), sizeof any_port) != 0) return CURL_SOCKOPT_ERROR;
  const int port = port_by(getsockname, socket);
  self->libcurls_port_ = port;
  return port != 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

void Bridge::await_libcurl() {
  net::await(listener_.value().interests(), Duration(50));
  std::unique_ptr<net::Stream> caller = listener_.value().accept();
  if (caller && port_by(getpeername, caller->descriptor()) == libcurls_port_) near_ = std::move(caller);
}

bool Bridge::pump() {
  net::Stream& near = *near_;
  // The pod's side first: why it cannot be written to is there to be read.
  const Flow in = pass_on(far_, inbound_, near);
  const Flow out = in == Flow::Ended ? in : pass_on(near, outbound_, far_);
  if (in == Flow::Stalled && out == Flow::Stalled)
    net::await({{near.descriptor(), outbound_.empty(), !inbound_.empty()},
                {far_.descriptor(), inbound_.empty(), !outbound_.empty()}},
               Duration(50));
  return out != Flow::Ended;
}

std::optional<Error> Bridge::carry(const std::function<bool(Duration)>& is_over_within) {
  std::optional<Error> broken;
  try {
    while (!is_over_within({}) && !near_) await_libcurl();
    while (!is_over_within({}) && pump()) continue;
  } catch (const Error& error) {
    broken = error;
  }
  near_.reset();
  listener_.reset();
  while (!is_over_within(std::chrono::seconds(1))) continue;
  return broken;
}

}  // namespace sparkops::kube
