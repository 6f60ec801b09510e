#pragma once

#include <functional>

#include "kube/curl_handle.hpp"
#include "sparkops/base/error.hpp"

namespace sparkops::kube {

/// Lets libcurl, which knows only sockets, speak over a stream. No port is opened for it.
class Bridge {
 public:
  /// The handle's next transfer goes this way, and keeps no connection.
  Bridge(net::Stream& far, CurlHandle& handle);

  /// Moves bytes both ways until the transfer is over. Returns what broke, which may have been after the answer.
  std::optional<Error> carry(const std::function<bool(Duration)>& is_over_within);

 private:
  /// False once a side has ended.
  bool pump();

  net::Stream& far_;
  std::optional<net::Socket> near_;
  std::optional<Descriptor> curls_end_;
  std::string outbound_;
  std::string inbound_;
};

}  // namespace sparkops::kube
