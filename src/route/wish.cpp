#include "sparkops/route/wish.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"

namespace sparkops::route {
namespace {

using model::Consent;
using model::Wish;

constexpr int wish_format = 1;

constexpr std::array<std::pair<const char*, std::string Wish::*>, 7> text_fields{
    {{"path", &Wish::path},
     {"pathType", &Wish::path_type},
     {"className", &Wish::class_name},
     {"controller", &Wish::controller},
     {"gateway", &Wish::gateway},
     {"issuer", &Wish::issuer},
     {"clusterIssuer", &Wish::cluster_issuer}}};

Wish decode_wish(const Json& stored) {
  Wish wish{.enabled = json::boolean(stored, "enabled").value_or(true),
            .hosts = json::strings(stored, "hosts"),
            .annotations = json::string_map(stored, "annotations"),
            .tls = model::decode_tls(json::at(stored, "tls")),
            .token_login = json::text(stored, "auth") == "token"};
  if (const auto allowed = json::boolean(stored, "allowUnauthenticated"))
    wish.consent = *allowed ? Consent::Given : Consent::Withdrawn;
  for (const auto& [key, field] : text_fields) wish.*field = json::text(stored, key);
  if (const auto port = json::integer(stored, "port"))
    wish.port = static_cast<int>(std::clamp<std::int64_t>(*port, 0, 65'536));
  return wish;
}

Json encode_wish(const Wish& wish) {
  Json stored = {{"enabled", wish.enabled}, {"hosts", wish.hosts}, {"annotations", wish.annotations}};
  if (!wish.tls.empty()) stored["tls"] = model::encode_tls(wish.tls);
  for (const auto& [key, field] : text_fields) {
    if (!(wish.*field).empty()) stored[key] = wish.*field;
  }
  if (wish.port) stored["port"] = *wish.port;
  if (wish.token_login) stored["auth"] = "token";
  if (wish.consent != Consent::Unsaid) stored["allowUnauthenticated"] = wish.consent == Consent::Given;
  return json::without_blanks(std::move(stored));
}

/// Lifts what a whole IngressSpec says into the fields that the other layers use.
Wish with_spec_lifted(Wish wish) {
  if (wish.class_name.empty()) wish.class_name = json::text(wish.ingress_spec, "ingressClassName");
  if (const auto legacy = wish.annotations.extract("kubernetes.io/ingress.class"); legacy && wish.class_name.empty())
    wish.class_name = legacy.mapped();
  if (!json::list(wish.ingress_spec, "tls").empty()) wish.tls = model::decode_tls(json::at(wish.ingress_spec, "tls"));
  if (json::list(wish.ingress_spec, "rules").empty() && json::is_blank(json::at(wish.ingress_spec, "defaultBackend"))) {
    wish.ingress_spec = nullptr;
    return wish;
  }
  wish.hosts.clear();
  for (const Json& rule : json::list(wish.ingress_spec, "rules")) {
    const std::string host = json::text(rule, "host");
    if (!host.empty() && std::ranges::find(wish.hosts, host) == wish.hosts.end()) wish.hosts.push_back(host);
  }
  return wish;
}

/// Each certificate covers the hosts that it names, or all of them if it names none.
void keep_certificates_for(const std::vector<std::string>& hosts, std::vector<model::TlsEntry>& tls) {
  std::erase_if(tls, [&](const model::TlsEntry& entry) {
    return !entry.hosts.empty() && std::ranges::none_of(hosts, [&](const std::string& host) {
      return std::ranges::any_of(entry.hosts, [&](const std::string& pattern) { return covers_host(pattern, host); });
    });
  });
}

}  // namespace

bool covers_host(std::string_view pattern, std::string_view host) {
  const std::size_t dot = host.find('.');
  return pattern == host ||
         (pattern.starts_with("*.") && dot != std::string_view::npos && host.substr(dot) == pattern.substr(1));
}

Wishes recorded_wishes(const api::Metadata& exposer) {
  Wishes wishes;
  const std::string& text = exposer.annotation(api::keys::expose);
  if (text.empty()) return wishes;
  const Json stored = json::parse_or_null(text);
  const auto version = json::integer(stored, "version");
  if (version != wish_format) {
    throw Error(Fault::Input, "",
                fmt::format("metadata.annotations[{}]: {}", api::keys::expose,
                            version ? "is from a later release" : "is damaged"),
                version ? "Upgrade the plugin." : "Remove the annotation, and run expose again.");
  }
  for (const auto& [name, wish] : json::fields(stored, "endpoints")) {
    if (const auto endpoint = model::parse_endpoint(name)) wishes[*endpoint] = decode_wish(wish);
  }
  return wishes;
}

Json encode_wishes(const Wishes& wishes) {
  if (wishes.empty()) return nullptr;
  Json stored = {{"version", wish_format}};
  for (const auto& [endpoint, wish] : wishes) stored["endpoints"][std::string(name_of(endpoint))] = encode_wish(wish);
  return json::dump(stored);
}

Wish layered(Wish lower, const Wish& upper) {
  lower.enabled = upper.enabled;
  if (!upper.hosts.empty() || !upper.path.empty() || !upper.ingress_spec.is_null())
    lower.ingress_spec = upper.ingress_spec;
  if (!upper.hosts.empty()) {
    lower.hosts = upper.hosts;
    keep_certificates_for(lower.hosts, lower.tls);
  }
  // A route is an Ingress or a Gateway's, and a certificate has one source.
  if (!upper.class_name.empty() || !upper.controller.empty()) lower.gateway.clear();
  if (!upper.class_name.empty()) lower.controller.clear();
  if (!upper.gateway.empty()) lower.class_name = lower.controller = "";
  if (!upper.gateway.empty() || !upper.issuer.empty() || !upper.cluster_issuer.empty() || !upper.tls.empty()) {
    lower.issuer = lower.cluster_issuer = "";
    lower.tls = upper.tls;
  }
  for (const auto& [key, field] : text_fields) {
    if (!(upper.*field).empty()) lower.*field = upper.*field;
  }
  for (const auto& [key, value] : upper.annotations) lower.annotations[key] = value;
  for (const auto& [key, value] : upper.labels) lower.labels[key] = value;
  if (upper.port) lower.port = upper.port;
  if (!upper.ingress_name.empty()) lower.ingress_name = upper.ingress_name;
  if (upper.token_login || upper.consent == Consent::Given) lower.token_login = upper.token_login;
  if (upper.token_login || upper.consent != Consent::Unsaid) lower.consent = upper.consent;
  return lower;
}

std::optional<ResolvedWish> resolve_wish(const model::Snapshot& snapshot, const model::Endpoint& endpoint,
                                         const Wishes& recorded) {
  const auto own = recorded.find(endpoint.name);
  Wish defaults = default_wish(snapshot.around->defaults, endpoint.name, snapshot.exposer().meta);
  ResolvedWish resolved{.recorded = own != recorded.end(),
                        .declared = endpoint.declared.has_value(),
                        .uses_defaults = defaults != Wish{.enabled = false}};
  if (!resolved.recorded && !resolved.declared && !defaults.enabled) return std::nullopt;

  const bool has_own_host = (resolved.recorded && !own->second.hosts.empty()) ||
                            (resolved.declared && !with_spec_lifted(*endpoint.declared).hosts.empty());
  if (has_own_host) defaults.path.clear();  // It goes with the host of urlFormat.
  resolved.wish = layered(std::move(defaults), with_spec_lifted(endpoint.ambient));
  if (resolved.declared) resolved.wish = layered(std::move(resolved.wish), with_spec_lifted(*endpoint.declared));
  if (resolved.recorded) resolved.wish = layered(std::move(resolved.wish), with_spec_lifted(own->second));
  if (resolved.wish.hosts.empty() && resolved.wish.ingress_spec.is_null()) {
    for (const model::TlsEntry& entry : resolved.wish.tls)
      resolved.wish.hosts.insert(resolved.wish.hosts.end(), entry.hosts.begin(), entry.hosts.end());
  }
  return resolved;
}

}  // namespace sparkops::route
