#pragma once

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#endif

#include <span>
#include <string_view>
#include <system_error>

/// The Berkeley calls, and the few in which Windows departs from them.
namespace sparkops::platform {

using SocketHandle = decltype(pollfd::fd);

/// Before the first socket or name lookup.
void start_sockets();
/// The usual limit, 256 on a Mac, is too low for a few hundred connections.
void allow_many_sockets();
void close_socket(SocketHandle socket);
void keep_from_children(SocketHandle socket);
void make_nonblocking(SocketHandle socket);
/// Makes the socket's port exclusive while we listen, and free again as soon as we end.
void claim_port(SocketHandle socket);
/// Also waits when there is no socket.
void poll_sockets(std::span<pollfd> sockets, int milliseconds);
/// Both are negative on failure.
std::ptrdiff_t receive(SocketHandle socket, std::span<char> buffer);
std::ptrdiff_t transmit(SocketHandle socket, std::string_view bytes);
/// The error of the last socket call on this thread.
std::error_code socket_error();

}  // namespace sparkops::platform
