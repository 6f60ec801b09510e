#include "route/allowance.hpp"

#include <algorithm>

#include "route/claims.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

using model::RouteConfig;

/// One thing that a route config asks for, under the key of the defaults that could allow it.
struct Wish {
  std::string key;
  std::string name;    // What the allowed patterns are matched against.
  std::string detail;  // A host's path, or an annotation's value.

  [[nodiscard]] std::string str() const { return key + " " + name + " " + detail; }
};

/// A pattern has at most one star, which stands for any text.
bool matches(const std::string& pattern, std::string_view name) {
  const auto [start, end] = text::cut(pattern, '*');
  if (!text::contains(pattern, "*")) return name == pattern;
  return name.size() >= start.size() + end.size() && name.starts_with(start) && name.ends_with(end);
}

std::string without_last_slash(std::string path) {
  return path.erase(path.find_last_not_of('/') + 1);
}

void add_places(const Json& ingress_spec, std::vector<Wish>& wishes) {
  if (!json::is_blank(json::at(ingress_spec, "defaultBackend"))) wishes.push_back({"allow.hosts", "*"});
  for (const Json& rule : json::list(ingress_spec, "rules")) {
    const std::string host = json::text(rule, "host").empty() ? "*" : json::text(rule, "host");
    if (json::list(rule, "http.paths").empty()) wishes.push_back({"allow.hosts", host});
    for (const Json& path : json::list(rule, "http.paths"))
      wishes.push_back({"allow.hosts", host, without_last_slash(json::text(path, "path"))});
  }
}

/// What a route config asks for. Annotations are judged apart, since a route can do without some of them.
std::vector<Wish> wishes_of(const RouteConfig& route_config) {
  std::vector<Wish> wishes;
  add_places(route_config.ingress_spec, wishes);
  for (const std::string& host : route_config.ingress_spec.is_null() ? route_config.hosts : std::vector<std::string>())
    wishes.push_back({"allow.hosts", host, without_last_slash(route_config.path)});
  // A controller serves a certificate for every name in its entry, and cert-manager gets one.
  for (const model::TlsEntry& entry : route_config.tls) {
    for (const std::string& host : entry.hosts) {
      if (std::ranges::count(route_config.hosts, host) == 0) wishes.push_back({"allow.hosts", host, "certificate"});
    }
  }
  for (const Backend& backend : backends_of(route_config.ingress_spec))
    wishes.push_back({"allow.backends", backend.name});
  for (const std::string& name : {route_config.class_name, route_config.gateway, route_config.controller}) {
    if (!name.empty()) wishes.push_back({"allow.classes", name});
  }
  if (!route_config.issuer.empty())
    wishes.push_back({"allow.annotations", "cert-manager.io/issuer", route_config.issuer});
  if (!route_config.cluster_issuer.empty())
    wishes.push_back({"allow.annotations", "cert-manager.io/cluster-issuer", route_config.cluster_issuer});
  return wishes;
}

void add_wishes(const RouteConfig& route_config, std::set<std::string>& granted) {
  for (const Wish& wish : wishes_of(route_config)) granted.insert(wish.str());
  for (const auto& [key, value] : route_config.annotations) granted.insert(Wish{"allow.annotations", key, value}.str());
}

void add_live_route(const api::Object& live, std::set<std::string>& granted) {
  const Json& spec = json::member(live.body, "spec");
  RouteConfig standing{.controller = text::split("/" + live.meta.annotation(api::keys::controller), '/').back(),
                       .annotations = live.meta.annotations,
                       .tls = model::decode_tls(json::at(spec, "tls"))};
  if (live.type == api::types::ingress) standing.ingress_spec = spec;
  add_wishes(standing, granted);
  for (const Claim& claim : claims_of(live.type, live.body)) {
    add_wishes(
        {.hosts = {claim.host}, .path = claim.path, .class_name = claim.class_name, .gateway = claim.gateway_name()},
        granted);
  }
}

/// Whether an annotation may protect a route, going by the words that controllers use for logins, address lists, TLS
/// and private balancers.
bool may_guard(const std::string& key, const std::string& value) {
  const std::string name = text::lower(key);
  if (text::contains(name, "snippet")) return text::contains_any(value, {"auth", "deny", "allow", "return 4"});
  if (name.ends_with("allow-http")) return value == "false";
  return !text::is_one_of(value, {"", "false"}) &&
         text::contains_any(
             name,
             {"auth",   "oidc",     "jwt",       "iap",         "access",      "acl",     "waf",          "secur",
              "shield", "polic",    "whitelist", "allow",       "deny",        "block",   "source-range", "cidr",
              "limit",  "ssl",      "tls",       "cert",        "middlewares", "plugins", "filter",       "predicate",
              "scheme", "internal", "private",   "entrypoints", "listen",      "subnets", "config"});
}

class Allowance {
 public:
  Allowance(const Request& request, const ResolvedConfig& resolved)
      : request_(request), granted_(request.snapshot.cluster_wide.value().granted) {
    add_wishes(resolved.clusters, granted_);
    granted_.insert(Wish{"allow.backends", request.name()}.str());
    for (const auto& [name, ingress_class] : request.snapshot.related->all(api::types::ingress_class)) {
      if (is_default_class(ingress_class) && resolved.clusters.class_name.empty() && resolved.clusters.gateway.empty())
        granted_.insert(Wish{"allow.classes", name}.str());
    }
    if (const api::Object* live = request.live_route()) add_live_route(*live, granted_);
  }

  [[nodiscard]] bool covers(const Wish& wish) const {
    // A path that is a regular expression can inject configuration into a controller, so no host pattern allows one.
    const bool is_pattern = wish.key == "allow.hosts" && !is_plain_path(wish.detail);
    return granted_.contains(wish.str()) || (!is_pattern && is_allowed(request_.snapshot, wish.key, wish.name));
  }

  [[nodiscard]] model::Refusal refusal_of(const Wish& wish) const {
    return {fmt::format("the route to {} asks for {}{}, which the cluster's defaults do not allow under -A",
                        name_of(request_.endpoint.name), wish.name, wish.detail.starts_with('/') ? wish.detail : ""),
            fmt::format("Run `{}` with your own rights, or have an administrator add it to {}.",
                        request_.command("expose"), wish.key)};
  }

 private:
  const Request& request_;
  std::set<std::string> granted_;
};

}  // namespace

bool is_allowed(const model::Snapshot& snapshot, const std::string& key, std::string_view wish) {
  const StringMap& values = snapshot.related->defaults.cluster.values;
  const auto found = values.find(key);
  return found != values.end() && std::ranges::any_of(text::split(found->second, ','), [&](const std::string& pattern) {
           return matches(filled_in(std::string(text::trim(pattern)), snapshot.exposer().meta), wish);
         });
}

void grant(const model::RouteConfig& flags, model::ClusterWide& run) {
  add_wishes(flags, run.granted);
}

std::optional<model::Refusal> limit_to_allowed(Request& request, const ResolvedConfig& resolved,
                                               std::vector<model::Note>& notes) {
  if (!request.snapshot.cluster_wide) return std::nullopt;
  const Allowance allowance(request, resolved);
  for (const Wish& wish : wishes_of(request.route_config)) {
    if (!allowance.covers(wish)) return allowance.refusal_of(wish);
  }
  const StringMap live = request.live_route() != nullptr ? request.live_route()->meta.annotations : StringMap();
  StringMap& annotations = request.route_config.annotations;
  std::vector<std::string> left_out;
  for (const auto& [key, value] : StringMap(annotations)) {
    const auto standing = live.find(key);
    // In an annotation that lists steps, we append ours to the user's, so the live value only starts with theirs.
    const bool starts_the_live_one = standing != live.end() && (standing->second.starts_with(value + ",") ||
                                                                standing->second.starts_with(value + " -> "));
    if (const Wish wish{"allow.annotations", key, value}; starts_the_live_one || allowance.covers(wish)) continue;
    if (may_guard(key, value)) return allowance.refusal_of({"allow.annotations", key});
    left_out.push_back(key);
    annotations.erase(key);
    if (standing != live.end()) annotations.insert(*standing);
  }
  if (!left_out.empty()) {
    notes.push_back(model::warning(fmt::format("the route to {} is written without {}, which allow.annotations lacks",
                                               name_of(request.endpoint.name), text::join(left_out))));
  }
  return std::nullopt;
}

}  // namespace sparkops::route
