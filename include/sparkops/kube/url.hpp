#pragma once

#include <optional>
#include <string>

namespace sparkops::kube {

struct Url {
  std::string scheme;
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
  std::string authority;  // Host and port as they were written.
  std::string path;       // With no slash at its end.

  static std::optional<Url> parse(const std::string& text);
};

/// The proxy that Go programs such as kubectl take from the environment for this URL, or nothing.
std::string proxy_from_environment(const Url& url);

}  // namespace sparkops::kube
