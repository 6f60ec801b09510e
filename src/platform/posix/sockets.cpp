#include "sparkops/platform/sockets.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef SPARKOPS_STATIC_GLIBC
#include <nss.h>
#endif

#include <algorithm>
#include <cerrno>

namespace sparkops::platform {

void start_sockets() {
#ifdef SPARKOPS_STATIC_GLIBC
  // These two are built in. Any other in nsswitch.conf would be loaded from the machine's own, different glibc.
  [[maybe_unused]] static const int configured = __nss_configure_lookup("hosts", "files dns");
#endif
}

void close_socket(SocketHandle socket) {
  close(socket);
}

void keep_from_children(SocketHandle socket) {
  fcntl(socket, F_SETFD, FD_CLOEXEC);
}

void make_nonblocking(SocketHandle socket) {
  fcntl(socket, F_SETFL, O_NONBLOCK);
}

void claim_port(SocketHandle socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

void allow_many_sockets() {
  constexpr rlim_t enough = 10'240;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, enough));
  setrlimit(RLIMIT_NOFILE, &limit);
}

void poll_sockets(std::span<pollfd> sockets, int milliseconds) {
  poll(sockets.data(), static_cast<nfds_t>(sockets.size()), milliseconds);
}

std::ptrdiff_t receive(SocketHandle socket, std::span<char> buffer) {
  return recv(socket, buffer.data(), buffer.size(), 0);
}

std::ptrdiff_t transmit(SocketHandle socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::error_code socket_error() {
  return {errno, std::generic_category()};
}

}  // namespace sparkops::platform
