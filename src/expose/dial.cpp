#include "expose/dial.hpp"

#include "expose/call.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::expose {
namespace {

/// The authorities that PySpark and Ray's own clients would be given on this machine.
std::string client_authorities() {
  std::string authorities;
  for (const char* variable : {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
    std::error_code error;
    if (const std::string path = system::variable(variable); std::filesystem::is_regular_file(path, error))
      authorities += system::read_file(path) + "\n";
  }
  return authorities;
}

}  // namespace

kube::Dial dial_to(const route::Address& address, std::string controller) {
  if (text::contains(controller, ":")) controller = "[" + controller + "]";
  const std::string host = address.host.starts_with("*.") ? "probe" + address.host.substr(1) : address.host;
  kube::Dial dial{.origin = fmt::format("{}://{}:{}", address.tls ? "https" : "http", host.empty() ? controller : host,
                                        address.port),
                  .tls = {.authorities = client_authorities(), .add_to_system = true},
                  .http2_only = route::traits_of(address.endpoint).grpc};
  if (!controller.empty()) dial.address = fmt::format("{}:{}", controller, address.port);
  const auto url = kube::Url::parse(dial.origin);
  if (url && controller.empty() && (address.tls || !dial.http2_only)) dial.proxy = kube::proxy_from_environment(*url);
  return dial;
}

route::Address at_controller(route::Address address) {
  if (!address.plain_port) return address;
  address.port = *address.plain_port;
  address.tls = false;
  return address;
}

kube::HttpResult call_endpoint(kube::Client& client, const kube::Dial& dial, const route::Address& address,
                               Duration timeout) {
  const auto send = [&](kube::Request request) {
    request.timeout = timeout;
    return client.call_route(dial, std::move(request));
  };
  kube::HttpResult result = send(request_for(address));
  if (const auto fallback = fallback_for(address, result.response)) result = send(*fallback);
  // A proxy's own errors, a request for a login among them, say nothing of the route.
  if (!dial.proxy.empty() && !address.tls && result.response.status >= 403)
    result = {.failure = kube::HttpFailure::Proxy, .detail = "a proxy refuses the call"};
  return result;
}

}  // namespace sparkops::expose
