#pragma once

#include <string>

#include "sparkops/base/net.hpp"

namespace sparkops::tunnel {

/// Why an HTTP request, given by its head, is taken for one that another site's page has made a browser send. Empty
/// for any other.
std::string objection_to(std::string_view head);

/// A client's connection that turns away cross-site requests. Any web page can make a browser call a local port, and a
/// dashboard runs code for whoever calls it.
class Screen final : public net::Stream {
 public:
  explicit Screen(net::Stream& client) : client_(client) {}

  [[nodiscard]] int descriptor() const override { return client_.descriptor(); }
  /// Answers a cross-site request with 403, and throws.
  std::optional<std::size_t> read(std::span<char> buffer) override;
  std::size_t write(std::string_view bytes) override { return client_.write(bytes); }

  [[nodiscard]] const std::string& objection() const { return objection_; }

 private:
  /// Lets the next request pass, once its head is whole.
  void screen_next();

  net::Stream& client_;
  std::string unread_;
  std::uint64_t passed_ = 0;  // How many of the next bytes belong to a request that has passed.
  std::string objection_;
};

}  // namespace sparkops::tunnel
