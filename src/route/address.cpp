#include "sparkops/base/format.hpp"
#include "sparkops/route/route.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::route {

std::string Address::url() const {
  const std::string name = host.empty() ? "*" : host;
  if (endpoint == model::EndpointName::Connect)
    return fmt::format("sc://{}:{}{}", name, port, tls ? "/;use_ssl=true" : "");
  if (endpoint == model::EndpointName::Client) return fmt::format("ray://{}:{}", name, port);
  const std::string authority = port == (tls ? 443 : 80) ? name : fmt::format("{}:{}", name, port);
  return fmt::format("{}://{}{}{}", tls ? "https" : "http", authority, path,
                     path.empty() ? "" : "/" + traits_of(endpoint).landing.value_or(""));
}

}  // namespace sparkops::route
