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
  std::string code;  // It runs as it is, and fetches the token where a Secret has it.
};

Snippet snippet_for(const route::Address& address, const std::string& ns);
void print_snippet(const Console& console, const route::Address& address, const std::string& ns);

}  // namespace sparkops::view
