#include "route/profile.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

/// Skipper's own redirectTo assumes https. A response meets the last filter first, and a header whose placeholder is
/// empty is not set, so the query is kept where there is one.
std::string redirect_route(const char* name, const std::string& pattern, const std::string& to) {
  return fmt::format(R"({0}: PathRegexp("^{1}$") -> setResponseHeader("Location", "{2}?${{request.rawQuery}}") -> )"
                     R"(setResponseHeader("Location", "{2}") -> status(302) -> <shunt>;)",
                     name, pattern, to);
}

std::string redirect_routes(const Need& need) {
  const std::string prefix = path_pattern(need.prefix);
  std::vector<std::string> routes;
  if (const auto& landing = need.traits.landing)
    routes.push_back(redirect_route("landing", prefix + (landing->empty() ? "" : "/?"), need.prefix + "/" + *landing));
  if (!need.traits.pages.empty()) routes.push_back(redirect_route("pages", pages_pattern(need), "${request.path}/"));
  return text::join(routes, " ");
}

}  // namespace

void configure_skipper(const Need& need, ControllerConfig& config) {
  const std::string filters_annotation = "zalando.org/skipper-filter";
  if (need.traits.grpc) config.cannot = only_http1;
  if (need.traits.websockets) {
    config.warnings.emplace_back(
        "carries websockets only if an administrator starts it with -experimental-upgrade, and waits 60 s for an "
        "answer to begin unless -response-header-timeout-backend is raised");
  }
  if (need.tls)
    config.warnings.emplace_back("reads the TLS Secret only if an administrator starts it with -kubernetes-enable-tls");

  std::vector<std::string> filters{R"(readTimeout("1h"))", R"(writeTimeout("1h"))"};
  if (need.wants_context_header)
    filters.push_back(fmt::format(R"(setRequestHeader("X-Forwarded-Context", "{}"))", need.prefix));
  if (!need.prefix.empty()) {
    filters.push_back(fmt::format(R"(modPath("^{}/?", "/"))", path_pattern(need.prefix)));
    if (need.traits.landing) config.ingress["zalando.org/skipper-routes"] = redirect_routes(need);
  }
  config.chains[filters_annotation] = " -> ";
  config.ingress[filters_annotation] = text::join(filters, " -> ");
  config.strips_prefix = config.sets_context_header = config.redirects = true;
}

}  // namespace sparkops::route
