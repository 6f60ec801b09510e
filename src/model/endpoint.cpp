#include "sparkops/model/endpoint.hpp"

#include "sparkops/base/text.hpp"

namespace sparkops::model {

std::vector<TlsEntry> decode_tls(const Json& list) {
  std::vector<TlsEntry> entries;
  for (const Json& entry : json::list(list))
    entries.push_back({json::strings(entry, "hosts"), json::text(entry, "secretName")});
  return entries;
}

Json encode_tls(const std::vector<TlsEntry>& entries) {
  Json list = Json::array();
  for (const TlsEntry& entry : entries) {
    Json& item = list.emplace_back(Json::object());
    if (!entry.hosts.empty()) item["hosts"] = entry.hosts;
    if (!entry.secret.empty()) item["secretName"] = entry.secret;
  }
  return list;
}

void Endpoint::add_server(const api::Pod& pod, Login login) {
  logins.servers.push_back({pod.ref(), pod.meta.uid, pod.meta.labels, login});
  logins.live = std::move(login);
}

const Listener& Endpoint::listener(int number) const {
  static const Listener plain;
  const auto found = listeners.find(number);
  return found == listeners.end() ? plain : found->second;
}

Refusal bound_to_loopback(const std::string& setting) {
  return {setting + " binds it to loopback, where no Service can reach it", "Set that to 0.0.0.0."};
}

std::string_view name_of(LoginMethod method) {
  constexpr std::array names{"none", "token", "sidecar"};
  return names.at(static_cast<std::size_t>(method));
}

std::string_view name_of(EndpointName name) {
  constexpr std::array names{"connect", "ui", "dashboard", "client", "serve", "thrift"};
  return names.at(static_cast<std::size_t>(name));
}

std::optional<EndpointName> parse_endpoint(std::string_view name) {
  for (const EndpointName endpoint : routable_endpoints) {
    if (name_of(endpoint) == name) return endpoint;
  }
  return std::nullopt;
}

}  // namespace sparkops::model
