#pragma once

#include <atomic>
#include <functional>

#include "kube/curl_handle.hpp"
#include "sparkops/base/error.hpp"

namespace sparkops::kube {

/// Lets libcurl speak over a stream, through a loopback port that accepts only libcurl's own socket. libcurl 7.88
/// cannot be handed a connected socket.
class Bridge {
 public:
  /// The handle's next transfer goes this way, and keeps no connection.
  Bridge(net::Stream& pod, CurlHandle& handle);

  /// Moves bytes both ways until the transfer is over. Returns what broke, which may have been after the answer.
  std::optional<Error> carry(const std::function<bool(Duration)>& is_over_within);

 private:
  static int note_socket(Bridge* self, curl_socket_t socket, curlsocktype purpose);
  void await_libcurl();
  /// False once a side has ended.
  bool pump();

  net::Stream& pod_;
  std::optional<net::Listener> listener_;
  std::atomic<int> libcurls_port_ = -1;
  std::unique_ptr<net::Stream> libcurl_;
  std::string outbound_;
  std::string inbound_;
};

}  // namespace sparkops::kube
