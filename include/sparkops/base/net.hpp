#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sparkops/base/time.hpp"

/// Connections that carry bytes. Only `await` blocks.
namespace sparkops::net {

/// Call it before the first host name is looked up.
void start();

/// Owns an open socket. A negative number is none. Windows keeps its handles within an int too.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

void keep_from_children(int descriptor);
/// Both give a port of 127.0.0.1, or zero.
int bind_to_loopback(int descriptor);
int loopback_port_of_peer(int descriptor);
/// Whether a host is localhost, 127.x.x.x or ::1, with or without brackets.
bool is_loopback(std::string_view host);
/// Four or sixteen bytes, or none for a name.
std::vector<unsigned char> address_bytes(std::string text);

/// `read` and `write` throw Error once the connection is broken.
class Stream {
 public:
  virtual ~Stream() = default;
  [[nodiscard]] virtual int descriptor() const = 0;
  /// The number of bytes read, or zero at the end. Empty when none have arrived yet; only then does `await` help.
  virtual std::optional<std::size_t> read(std::span<char> buffer) = 0;
  /// How many bytes it took. Those that it left must be the next that it is offered.
  virtual std::size_t write(std::string_view bytes) = 0;
};

struct Interest {
  int descriptor = -1;
  bool reads = false;
  bool writes = false;
};

/// Returns once any is ready, or after `patience`.
void await(const std::vector<Interest>& interests, Duration patience);

class Socket final : public Stream {
 public:
  explicit Socket(Descriptor connected);

  [[nodiscard]] int descriptor() const override { return socket_.number(); }
  std::optional<std::size_t> read(std::span<char> buffer) override;
  std::size_t write(std::string_view bytes) override;

 private:
  Descriptor socket_;
};

/// One TCP port, on several addresses.
class Listener {
 public:
  /// Each address is an IP, or "localhost" for both loopbacks. Port zero is any free one. Throws Fault::Conflict where
  /// the port is taken.
  Listener(const std::vector<std::string>& addresses, int port);

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::vector<Interest> interests() const;
  /// Null when no client is waiting.
  std::unique_ptr<Stream> accept();

 private:
  void listen_on(const std::string& address, bool may_be_missing);

  int port_;
  std::vector<Descriptor> sockets_;
};

}  // namespace sparkops::net
