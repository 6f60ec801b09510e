#include "route/profile.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {
namespace {

constexpr std::array default_fields{"enabled", "className",  "controller", "gateway",  "annotations",
                                    "tls",     "tlsInFront", "auth",       "urlFormat"};

[[noreturn]] void refuse_default(const std::string& key, const std::string& cause) {
  throw Error(Fault::Input, "", fmt::format("the default {} {}", key, cause),
              "Correct it with `kubectl sparkops setup defaults --set`.");
}

Json parse_default(const std::string& key, const std::string& value) {
  try {
    return manifest::parse_value(value, key);
  } catch (const Error& error) {
    refuse_default(key, "is " + error.cause());
  }
}

void apply_url(const std::string& key, std::string url, model::RouteConfig& route_config) {
  if (text::contains(url, "{{")) refuse_default(key, "may use only {{$appName}} and {{$appNamespace}}");
  if (const std::size_t scheme = url.find("://"); scheme != std::string::npos) url.erase(0, scheme + 3);
  const auto [host, path] = text::cut(url, '/');
  if (host.empty()) refuse_default(key, "must start with a host");
  route_config.hosts = {host};
  if (!path.empty()) route_config.path = "/" + path;
}

void apply_annotations(const std::string& key, const Json& annotations, model::RouteConfig& route_config) {
  if (!annotations.is_object() && !annotations.is_null()) refuse_default(key, "must be a map, in YAML or JSON");
  for (const auto& [name, value] : json::fields(annotations)) route_config.annotations[name] = json::display(value);
}

void apply_tls(const std::string& key, const Json& tls, model::RouteConfig& route_config) {
  if (tls.is_string() || tls == true) {
    route_config.tls = {{.secret = json::text(tls)}};
  } else if (tls.is_array() || tls.is_object()) {
    route_config.tls = model::decode_tls(tls.is_array() ? tls : Json::array({tls}));
  } else if (tls != false) {
    refuse_default(key, "must be a Secret's name, or a list of hosts and secretName");
  }
}

void apply_default(const std::string& key, const std::string& value, model::RouteConfig& route_config) {
  const std::string field = text::cut(key, '.').second;
  if (value.empty()) return;
  if (text::is_one_of(field, {"enabled", "tlsInFront"}) && !text::is_one_of(value, {"true", "false"}))
    refuse_default(key, "must be true or false");
  if (field == "auth" && !text::is_one_of(value, {"token", "external", "none"}))
    refuse_default(key, "must be token, external or none");
  if (field == "enabled") route_config.enabled = value == "true";
  if (field == "tlsInFront") route_config.tls_in_front = value == "true";
  if (field == "auth") {
    route_config.token_login = value == "token";
    route_config.external_login = value == "external";
    if (value == "none") route_config.consent = model::Consent::Given;
  }
  if (field == "className") route_config.class_name = value;
  if (field == "controller") route_config.controller = value;
  if (field == "gateway") route_config.gateway = value;
  if (field == "urlFormat") apply_url(key, value, route_config);
  if (field == "annotations") apply_annotations(key, parse_default(key, value), route_config);
  if (field == "tls") apply_tls(key, parse_default(key, value), route_config);
}

}  // namespace

std::string filled_in(std::string format, const api::Metadata& resource) {
  for (const auto& [variable, value] : StringMap{{"$appName", resource.name}, {"$appNamespace", resource.ns}}) {
    for (const char* space : {"", " "})
      format = text::replace_all(format, fmt::format("{{{{{0}{1}{0}}}}}", space, variable), value);
  }
  return format;
}

std::vector<std::string> default_keys() {
  std::vector<std::string> keys;
  for (const model::EndpointName endpoint : model::routable_endpoints) {
    for (const char* field : default_fields) keys.push_back(fmt::format("{}.{}", name_of(endpoint), field));
  }
  return keys;
}

void check_default(const std::string& key, const std::string& value) {
  model::RouteConfig route_config;
  apply_default(key, filled_in(std::string(text::trim(value)), {.name = "name", .ns = "namespace"}), route_config);
  // A Gateway controller is valid only with a Gateway, which another key may name, so it cannot be checked alone.
  if (gateway_profile_named(route_config.controller) != nullptr) return;
  try {
    validate(route_config, model::parse_endpoint(text::cut(key, '.').first).value());
  } catch (const Error& error) {
    refuse_default(key, "cannot work: " + error.cause());
  }
}

model::RouteConfig default_config(const StringMap& values, model::EndpointName endpoint,
                                  const api::Metadata& resource) {
  model::RouteConfig route_config{.enabled = false};
  if (values.empty()) return route_config;
  for (const char* field : default_fields) {
    const auto found = values.find(fmt::format("{}.{}", name_of(endpoint), field));
    if (found != values.end())
      apply_default(found->first, filled_in(std::string(text::trim(found->second)), resource), route_config);
  }
  if (!route_config.gateway.empty()) route_config.tls.clear();  // The Gateway's listener has the certificate.
  return route_config;
}

}  // namespace sparkops::route
