#pragma once

#include <array>

#include "sparkops/base/net.hpp"

/// The kubelet's port-forward protocol: WebSocket messages whose first byte is a channel, 0 for data and 1 for errors.
namespace sparkops::kube {

inline constexpr const char* port_protocol = "v4.channel.k8s.io";

enum class Opcode : unsigned char { Continuation = 0, Binary = 2, Close = 8, Ping = 9, Pong = 10 };

/// A whole message, masked as a client's must be.
std::string client_frame(Opcode opcode, std::string_view payload);

/// Decodes what the server sends, in pieces of any size, and keeps none of the data.
class PortDecoder {
 public:
  /// Moves the pod's bytes to the front of the piece, and returns their number.
  std::size_t decode(std::span<char> piece);

  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] const std::string& error() const { return error_; }
  std::optional<std::string> take_ping() { return std::exchange(ping_, std::nullopt); }

 private:
  [[nodiscard]] std::size_t header_size() const;
  void begin_frame();
  void end_frame();
  /// Returns the part that is the pod's.
  std::string_view take_payload(std::string_view payload);

  std::string header_;
  Opcode opcode_ = Opcode::Binary;
  std::uint64_t left_ = 0;  // Of the frame's payload.
  std::optional<char> channel_;
  std::array<std::size_t, 2> preamble_{2, 2};  // Each channel opens with the port's number.
  std::string control_;
  std::string error_;
  std::optional<std::string> ping_;
  bool is_closed_ = false;
};

/// One TCP connection to a pod's port. Reading throws Fault::NotFound where it was never made, so that no byte
/// reached the pod.
class PortStream final : public net::Stream {
 public:
  explicit PortStream(std::shared_ptr<net::Stream> socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int descriptor() const override { return socket_->descriptor(); }
  std::optional<std::size_t> read(std::span<char> buffer) override;
  std::size_t write(std::string_view bytes) override;

 private:
  bool flush();
  void keep_alive();
  /// Throws the server's reason, if it gave one.
  void check_error() const;

  std::shared_ptr<net::Stream> socket_;
  PortDecoder decoder_;
  std::string frame_;  // The frame that is being sent. TLS needs the buffer to stay in place until then.
  std::size_t sent_ = 0;
  std::size_t framed_ = 0;  // How many of the caller's bytes it holds.
  Stopwatch silence_;
};

}  // namespace sparkops::kube
