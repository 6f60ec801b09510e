#pragma once

#include "sparkops/base/console.hpp"
#include "sparkops/route/route.hpp"

/// How each endpoint's own client is pointed at an address.
namespace sparkops::view {

/// The variables from which the client takes a token. The token's own is the last.
std::vector<std::pair<std::string, std::string>> login_variables(model::EndpointName endpoint,
                                                                 const std::string& token);

struct Snippet {
  enum class Language { Shell, Python };
  Language language = Language::Shell;
  std::string code;  // Ready to paste. It fetches the token where a Secret has it.
};

/// From 2.61, a Ray client wants a token unless RAY_AUTH_MODE=disabled tells it that the cluster has none.
bool wants_login_off(const route::Address& address);

Snippet snippet_for(const route::Address& address, const std::string& ns);
void print_snippet(const Console& console, const route::Address& address, const std::string& ns);

}  // namespace sparkops::view
