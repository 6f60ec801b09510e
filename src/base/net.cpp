#include "sparkops/base/net.hpp"

#include <array>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/platform/sockets.hpp"

namespace sparkops::net {
namespace {

platform::SocketHandle handle_of(int descriptor) {
  return static_cast<platform::SocketHandle>(descriptor);
}

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(handle_of(socket.number()), level, option, reinterpret_cast<const char*>(&on), sizeof on);
}

void detach(const Descriptor& socket) {
  keep_from_children(socket.number());
  platform::make_nonblocking(handle_of(socket.number()));
}

std::optional<std::size_t> transferred(std::ptrdiff_t size) {
  if (size >= 0) return static_cast<std::size_t>(size);
  const std::error_code error = platform::socket_error();
  if (error == std::errc::resource_unavailable_try_again || error == std::errc::interrupted) return std::nullopt;
  throw Error(Fault::Failed, "", error.message());
}

/// By getsockname or getpeername.
template <typename NameOf>
int loopback_port(const NameOf& name_of, int descriptor) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  const bool is_known = name_of(handle_of(descriptor), reinterpret_cast<sockaddr*>(&address), &size) == 0;
  return is_known && address.sin_addr.s_addr == htonl(INADDR_LOOPBACK) ? ntohs(address.sin_port) : 0;
}

}  // namespace

void start() {
  platform::start_sockets();
}

Descriptor::~Descriptor() {
  if (number_ >= 0) platform::close_socket(handle_of(number_));
}

void keep_from_children(int descriptor) {
  platform::keep_from_children(handle_of(descriptor));
}

int bind_to_loopback(int descriptor) {
  sockaddr_in any_port{};
  any_port.sin_family = AF_INET;
  any_port.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (bind(handle_of(descriptor), reinterpret_cast<sockaddr*>(&any_port), sizeof any_port) != 0) return 0;
  return loopback_port(getsockname, descriptor);
}

int loopback_port_of_peer(int descriptor) {
  return loopback_port(getpeername, descriptor);
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "::1" || host == "[::1]" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::vector<unsigned char> address_bytes(std::string text) {
  std::erase_if(text, [](char character) { return character == '[' || character == ']'; });
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(AF_INET, text.c_str(), bytes.data()) == 1) return {bytes.begin(), bytes.begin() + 4};
  if (inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1) return {bytes.begin(), bytes.end()};
  return {};
}

void await(const std::vector<Interest>& interests, Duration patience) {
  std::vector<pollfd> polled;
  for (const Interest& interest : interests) {
    const auto events = static_cast<short>((interest.reads ? POLLIN : 0) | (interest.writes ? POLLOUT : 0));
    if (events != 0) polled.push_back({handle_of(interest.descriptor), events, 0});
  }
  platform::poll_sockets(polled, static_cast<int>(patience.count()));
}

Socket::Socket(Descriptor connected) : socket_(std::move(connected)) {
  detach(socket_);
  switch_on(socket_, IPPROTO_TCP, TCP_NODELAY);
}

std::optional<std::size_t> Socket::read(std::span<char> buffer) {
  return transferred(platform::receive(handle_of(descriptor()), buffer));
}

std::size_t Socket::write(std::string_view bytes) {
  return transferred(platform::transmit(handle_of(descriptor()), bytes)).value_or(0);
}

Listener::Listener(const std::vector<std::string>& addresses, int port) : port_(port) {
  start();
  platform::allow_many_sockets();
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
  const platform::SocketHandle handle = socket(local->ai_family, SOCK_STREAM, 0);
  Descriptor opened(static_cast<int>(handle));
  platform::claim_port(handle);
  if (local->ai_family == AF_INET6) switch_on(opened, IPPROTO_IPV6, IPV6_V6ONLY);
  if (bind(handle, local->ai_addr, static_cast<socklen_t>(local->ai_addrlen)) != 0 || listen(handle, SOMAXCONN) != 0) {
    // localhost may lack ::1. But if another program listens there, it would get our clients, so that is an error.
    const std::error_code cause = platform::socket_error();
    if (may_be_missing && cause != std::errc::address_in_use) return;
    throw Error(
        cause == std::errc::address_in_use || cause == std::errc::permission_denied ? Fault::Conflict : Fault::Failed,
        "", fmt::format("cannot listen on port {} of {}: {}", port_, address, cause.message()),
        "Choose another with --local-port or --address.");
  }
  detach(opened);
  sockaddr_in6 bound{};  // The port has the same place in both families.
  socklen_t size = sizeof bound;
  getsockname(handle, reinterpret_cast<sockaddr*>(&bound), &size);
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
    Descriptor connected(static_cast<int>(::accept(handle_of(socket.number()), nullptr, nullptr)));
    if (connected.number() >= 0) return std::make_unique<Socket>(std::move(connected));
  }
  return nullptr;
}

}  // namespace sparkops::net
