#pragma once

#include <atomic>
#include <functional>

#include "sparkops/base/net.hpp"

namespace sparkops::tunnel {

/// Carries one client's bytes to a pod and back. A side is read only while there is room for what it sends.
///
/// The protocol tells that a port is closed only after bytes were sent to it, and never that it is open. So the first
/// bytes are kept until the pod has answered, and are sent again where the kubelet says that it could not connect.
class Relay {
 public:
  static constexpr std::size_t buffer_size = 65'536;  // For each direction.

  enum class Outcome { Over, NothingListens };
  struct Escort {
    std::function<void()> on_reached = [] {};
    std::function<bool()> is_gone = [] { return false; };  // Polled, since a lost node closes no connection.
  };

  Relay(net::Stream& client, const std::atomic<bool>& stopping) : client_(client), stopping_(stopping) {}

  /// Until a pod is reached, it is sent only the first few bytes. A hold implies this.
  void expect_refusal() { expects_refusal_ = true; }
  /// Waits with no pod. False once the client has left.
  bool hold(Duration duration);
  /// Throws Error where the way to the pod breaks.
  Outcome carry(net::Stream& pod, const Escort& escort);

 private:
  enum class Client { Open, HasSentAll, Gone };

  [[nodiscard]] bool has_room() const { return client_state_ == Client::Open && backlog_.size() < buffer_size; }
  [[nodiscard]] std::string_view due_to_pod() const;
  /// These return whether anything moved.
  bool read_client();
  bool write_client(std::string_view& reply);
  bool write_pod(net::Stream& pod);
  void pump(net::Stream& pod, const Escort& escort);

  net::Stream& client_;
  const std::atomic<bool>& stopping_;
  Client client_state_ = Client::Open;
  std::string backlog_;
  std::size_t sent_ = 0;  // How much of the backlog has been sent.
  bool can_replay_ = true;
  bool pod_reads_ = true;
  bool expects_refusal_ = false;
};

}  // namespace sparkops::tunnel
