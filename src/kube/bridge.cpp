#include "kube/bridge.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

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

curl_socket_t hand_out_socket(std::optional<Descriptor>* end, curlsocktype /*purpose*/, curl_sockaddr* /*address*/) {
  const curl_socket_t copy = *end ? fcntl((*end)->number(), F_DUPFD_CLOEXEC, 0) : CURL_SOCKET_BAD;
  end->reset();
  return copy;
}

int say_connected(void* /*nothing*/, curl_socket_t /*socket*/, curlsocktype /*purpose*/) {
  return CURL_SOCKOPT_ALREADY_CONNECTED;
}

}  // namespace

Bridge::Bridge(net::Stream& far, CurlHandle& handle) : far_(far) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw Error(Fault::Failed, "", std::strerror(errno));
  near_.emplace(Descriptor(ends[0]));
  curls_end_.emplace(ends[1]);
  handle.set(CURLOPT_OPENSOCKETFUNCTION, &hand_out_socket);
  handle.set(CURLOPT_OPENSOCKETDATA, &curls_end_);
  handle.set(CURLOPT_SOCKOPTFUNCTION, &say_connected);
  handle.set(CURLOPT_FRESH_CONNECT, 1L);
  handle.set(CURLOPT_FORBID_REUSE, 1L);
}

bool Bridge::pump() {
  net::Stream& near = near_.value();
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
    while (!is_over_within({}) && pump()) continue;
  } catch (const Error& error) {
    broken = error;
  }
  near_.reset();
  while (!is_over_within(std::chrono::seconds(1))) continue;
  return broken;
}

}  // namespace sparkops::kube
