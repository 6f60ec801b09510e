// libcurl reads the proxy variables by other rules than kubectl does, so we decide and always tell it.
#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/http.hpp"

namespace sparkops::kube {
namespace {

/// Four or sixteen bytes, or none for a name.
std::vector<unsigned char> address_bytes(std::string text) {
  std::erase_if(text, [](char character) { return character == '[' || character == ']'; });
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(AF_INET, text.c_str(), bytes.data()) == 1) return {bytes.begin(), bytes.begin() + 4};
  if (inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1) return {bytes.begin(), bytes.end()};
  return {};
}

bool in_network(const std::string& host, const std::string& network) {
  const auto [base, length] = text::cut(network, '/');
  const auto address = address_bytes(host);
  const auto prefix = address_bytes(base);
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
  if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos && address_bytes(entry).empty()) {
    if (entry.substr(colon + 1) != std::to_string(url.port)) return false;
    entry.resize(colon);
  }
  if (const auto address = address_bytes(entry); !address.empty()) return address == address_bytes(host);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (entry.empty() || !address_bytes(host).empty()) return false;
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
  if (proxy.empty() || exempt || url.is_loopback()) return {};
  return text::contains(proxy, "://") ? proxy : "http://" + proxy;
}

}  // namespace sparkops::kube
