#include "sparkops/platform/sockets.hpp"

namespace sparkops::platform {

void start_sockets() {
  static WSADATA library;
  [[maybe_unused]] static const int started = WSAStartup(MAKEWORD(2, 2), &library);
}

void allow_many_sockets() {}  // There is no such limit.

void close_socket(SocketHandle socket) {
  closesocket(socket);
}

void keep_from_children(SocketHandle socket) {
  SetHandleInformation(reinterpret_cast<HANDLE>(socket), HANDLE_FLAG_INHERIT, 0);  // NOLINT(performance-no-int-to-ptr)
}

void make_nonblocking(SocketHandle socket) {
  u_long on = 1;
  ioctlsocket(socket, static_cast<long>(FIONBIO), &on);
}

/// SO_REUSEADDR would let another program listen on the same port here.
void claim_port(SocketHandle socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&on), sizeof on);
}

void poll_sockets(std::span<pollfd> sockets, int milliseconds) {
  if (sockets.empty()) return Sleep(static_cast<DWORD>(milliseconds));
  WSAPoll(sockets.data(), static_cast<ULONG>(sockets.size()), milliseconds);
}

std::ptrdiff_t receive(SocketHandle socket, std::span<char> buffer) {
  return recv(socket, buffer.data(), static_cast<int>(buffer.size()), 0);
}

std::ptrdiff_t transmit(SocketHandle socket, std::string_view bytes) {
  return send(socket, bytes.data(), static_cast<int>(bytes.size()), 0);
}

/// Not every C++ library knows which of the standard errors Winsock's are.
std::error_code socket_error() {
  const int error = WSAGetLastError();
  if (error == WSAEWOULDBLOCK) return std::make_error_code(std::errc::resource_unavailable_try_again);
  if (error == WSAEADDRINUSE) return std::make_error_code(std::errc::address_in_use);
  if (error == WSAEACCES) return std::make_error_code(std::errc::permission_denied);
  return {error, std::system_category()};
}

}  // namespace sparkops::platform
