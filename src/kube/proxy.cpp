// libcurl reads the proxy variables by other rules than kubectl does, so we decide and always tell it.
#include <algorithm>

#include "sparkops/base/net.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/url.hpp"

namespace sparkops::kube {
namespace {

bool in_network(const std::string& host, const std::string& network) {
  const auto [base, length] = text::cut(network, '/');
  const auto address = net::address_bytes(host);
  const auto prefix = net::address_bytes(base);
  const auto bits = static_cast<std::size_t>(text::to_integer(length).value_or(-1));
  if (address.empty() || address.size() != prefix.size() || bits > address.size() * 8) return false;
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ prefix[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool exempts(std::string entry, const Url& url) {
  const std::string host = text::lower(url.host);
  if (entry == "*") return true;
  if (text::contains(entry, "/")) return in_network(host, entry);
  if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos && net::address_bytes(entry).empty()) {
    if (entry.substr(colon + 1) != std::to_string(url.port)) return false;
    entry.resize(colon);
  }
  if (const auto address = net::address_bytes(entry); !address.empty()) return address == net::address_bytes(host);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (entry.empty() || !net::address_bytes(host).empty()) return false;
  return entry.starts_with('.') ? host.ends_with(entry) : host == entry || host.ends_with("." + entry);
}

std::string either_case(const std::string& name) {
  const std::string value = system::variable(name.c_str());
  return value.empty() ? system::variable(text::lower(name).c_str()) : value;
}

}  // namespace

std::string proxy_from_environment(const Url& url) {
  const std::string proxy = either_case(url.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
  const bool exempt = std::ranges::any_of(text::split(either_case("NO_PROXY"), ','), [&](const std::string& entry) {
    return exempts(text::lower(text::trim(entry)), url);
  });
  if (proxy.empty() || exempt || net::is_loopback(url.host)) return {};
  return text::contains(proxy, "://") ? proxy : "http://" + proxy;
}

}  // namespace sparkops::kube
