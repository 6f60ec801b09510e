#include "sparkops/model/endpoint.hpp"

#include "sparkops/base/format.hpp"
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

std::optional<Login> find_login_sidecar(const Json& pod_spec, std::string_view main, int port) {
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : json::list(pod_spec, list)) {
      const std::string name = json::text(container, "name");
      if (name == main || json::list(container, "ports").empty()) continue;
      const std::string identity = text::lower(name + " " + json::text(container, "image"));
      const std::string settings = json::dump(json::at(container, "args")) + json::dump(json::at(container, "env"));
      const bool names_port = text::contains(settings, fmt::format(":{}", port));
      const bool guards_another = !names_port && text::contains(text::lower(settings), "upstream");
      if (guards_another ||
          !text::contains_any(identity, {"auth", "login", "rbac-proxy", "gatekeeper", "pomerium", "sso"}))
        continue;
      return Login{
          .method = LoginMethod::Sidecar,
          .sidecar = name,
          .port = static_cast<int>(json::integer(json::list(container, "ports").front(), "containerPort").value_or(0))};
    }
  }
  return std::nullopt;
}

std::string_view name_of(LoginMethod method) {
  constexpr std::array names{"none", "token", "sidecar"};
  return names.at(static_cast<std::size_t>(method));
}

std::string_view name_of(EndpointName name) {
  constexpr std::array names{"connect", "ui", "dashboard", "client", "serve"};
  return names.at(static_cast<std::size_t>(name));
}

std::optional<EndpointName> parse_endpoint(std::string_view name) {
  for (const EndpointName endpoint : all_endpoints) {
    if (name_of(endpoint) == name) return endpoint;
  }
  return std::nullopt;
}

}  // namespace sparkops::model
