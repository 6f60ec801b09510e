#include "sparkops/base/net.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::net {
namespace {

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.number(), level, option, &on, sizeof on);
}

void detach(const Descriptor& socket) {
  fcntl(socket.number(), F_SETFD, FD_CLOEXEC);
  fcntl(socket.number(), F_SETFL, O_NONBLOCK);
}

std::optional<std::size_t> transferred(ssize_t size) {
  if (size >= 0) return static_cast<std::size_t>(size);
  if (errno == EAGAIN || errno == EINTR) return std::nullopt;
  throw Error(Fault::Failed, "", std::strerror(errno));
}

/// The usual soft limit, 256 on a Mac, is too low for a few hundred connections.
void allow_many_sockets() {
  constexpr rlim_t enough = 10'240;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, enough));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void await(const std::vector<Interest>& interests, Duration patience) {
  std::vector<pollfd> polled;
  for (const Interest& interest : interests) {
    const auto events = static_cast<short>((interest.reads ? POLLIN : 0) | (interest.writes ? POLLOUT : 0));
    if (events != 0) polled.push_back({interest.descriptor, events, 0});
  }
  poll(polled.data(), static_cast<nfds_t>(polled.size()), static_cast<int>(patience.count()));
}

Socket::Socket(Descriptor connected) : socket_(std::move(connected)) {
  detach(socket_);
  switch_on(socket_, IPPROTO_TCP, TCP_NODELAY);
}

std::optional<std::size_t> Socket::read(std::span<char> buffer) {
  return transferred(recv(descriptor(), buffer.data(), buffer.size(), 0));
}

std::size_t Socket::write(std::string_view bytes) {
  return transferred(send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL)).value_or(0);
}

Listener::Listener(const std::vector<std::string>& addresses, int port) : port_(port) {
  allow_many_sockets();
  for (const std::string& address : addresses) {
    listen_on(address == "localhost" ? "127.0.0.1" : address, false);
    if (address == "localhost") listen_on("::1", true);
  }
}

void Listener::listen_on(const std::string& address, bool may_be_missing) {
  const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port_).c_str(), &wanted, &found) != 0)
    throw Error(Fault::Usage, "", fmt::format("\"{}\" is neither an IP address nor localhost", address));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> local(found, freeaddrinfo);
  Descriptor opened(socket(local->ai_family, SOCK_STREAM, 0));
  switch_on(opened, SOL_SOCKET, SO_REUSEADDR);
  if (local->ai_family == AF_INET6) switch_on(opened, IPPROTO_IPV6, IPV6_V6ONLY);
  if (bind(opened.number(), local->ai_addr, local->ai_addrlen) != 0 || listen(opened.number(), SOMAXCONN) != 0) {
    // Another program on a name's second address would be sent what is meant for us.
    const int cause = errno;
    if (may_be_missing && cause != EADDRINUSE) return;
    throw Error(cause == EADDRINUSE || cause == EACCES ? Fault::Conflict : Fault::Failed, "",
                fmt::format("cannot listen on port {} of {}: {}", port_, address, std::strerror(cause)),
                "Choose another with --local-port or --address.");
  }
  detach(opened);
  sockaddr_in6 bound{};  // The port has the same place in both families.
  socklen_t size = sizeof bound;
  getsockname(opened.number(), reinterpret_cast<sockaddr*>(&bound), &size);
  port_ = ntohs(bound.sin6_port);
  sockets_.push_back(std::move(opened));
}

std::vector<Interest> Listener::interests() const {
  std::vector<Interest> all;
  for (const Descriptor& socket : sockets_) all.push_back({socket.number(), true});
  return all;
}

std::unique_ptr<Stream> Listener::accept() {
  for (const Descriptor& socket : sockets_) {
    Descriptor connected(::accept(socket.number(), nullptr, nullptr));
    if (connected.number() >= 0) return std::make_unique<Socket>(std::move(connected));
  }
  return nullptr;
}

}  // namespace sparkops::net
