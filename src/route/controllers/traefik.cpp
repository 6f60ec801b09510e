#include "route/profile.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

void add_middlewares(const Need& need, ControllerConfig& config) {
  std::vector<std::string> chain;
  const auto add = [&](const char* suffix, Json spec) {
    Json middleware = api::new_manifest({api::types::middleware, need.ns, fmt::format("{}-{}", need.name, suffix)});
    middleware["spec"] = std::move(spec);
    config.extras.push_back({api::types::middleware, std::move(middleware)});
    chain.push_back(fmt::format("{}-{}-{}@kubernetescrd", need.ns, need.name, suffix));
  };
  const auto redirect = [&](const char* suffix, const std::string& path, const std::string& slash,
                            const std::string& to) {
    add(suffix, {{"redirectRegex",
                  {{"regex", fmt::format(R"(^(https?://[^/]+{}){}(\?.*)?$)", path, slash)},
                   {"replacement", "${1}/" + to + "${2}"}}}});
  };

  const std::string prefix = path_pattern(need.prefix);
  if (const auto& landing = need.traits.landing) redirect("landing", prefix, landing->empty() ? "" : "/?", *landing);
  if (!need.traits.pages.empty()) redirect("pages", pages_pattern(need), "", "");
  if (need.wants_context_header)
    add("context", {{"headers", {{"customRequestHeaders", {{"X-Forwarded-Context", need.prefix}}}}}});
  add("strip", {{"stripPrefix", {{"prefixes", Json::array({need.prefix})}}}});
  const std::string annotation = "traefik.ingress.kubernetes.io/router.middlewares";
  config.chains[annotation] = ",";
  config.ingress[annotation] = text::join(chain, ",");
  config.strips_prefix = config.sets_context_header = config.redirects = true;
}

/// A pod's certificate does not name its IP, which is all that Traefik calls it by.
void speak_tls_to_pod(const Need& need, ControllerConfig& config) {
  const std::string prefix = "traefik.ingress.kubernetes.io/service.";
  config.service[prefix + "serversscheme"] = "https";
  config.speaks_tls_to_pod = true;
  const std::string ours = fmt::format("{}-{}@kubernetescrd", need.ns, need.name);
  // A ServersTransport that the user has named may verify the certificate, so it stays.
  if (!text::is_one_of(need.request.service_annotation(prefix + "serverstransport"), {"", ours})) return;
  Json transport = api::new_manifest({api::types::servers_transport, need.ns, need.name});
  transport["spec"]["insecureSkipVerify"] = true;
  config.policies.push_back({api::types::servers_transport, std::move(transport)});
  config.service[prefix + "serverstransport"] = ours;
}

}  // namespace

void configure_traefik_gateway(const Need& need, ControllerConfig& config) {
  if (need.traits.streams_requests) {
    config.warnings.emplace_back(
        "ends a Ray Client stream after 60 s unless an administrator sets the entry point's "
        "transport.respondingTimeouts.readTimeout to 0");
  }
}

void configure_traefik(const Need& need, ControllerConfig& config) {
  configure_traefik_gateway(need, config);
  // Traefik's own list of pods waits for Ready, whatever the Service says, and the cluster IP does not. But a kept
  // connection to that IP can outlive its pod, and the next call on it hangs, so this is never left on.
  const StringMap by_cluster_ip{{"traefik.ingress.kubernetes.io/service.nativelb", "true"}};
  config.shortcut = by_cluster_ip;
  // With no pod, Traefik answers 404, which gRPC takes for UNIMPLEMENTED. A refused connection is UNAVAILABLE.
  if (need.traits.grpc) config.fallback = by_cluster_ip;
  if (need.traits.grpc) config.service["traefik.ingress.kubernetes.io/service.serversscheme"] = "h2c";
  if (need.tls) config.ingress["traefik.ingress.kubernetes.io/router.tls"] = "true";
  if (need.pod_speaks_tls) speak_tls_to_pod(need, config);
  if (!need.prefix.empty()) add_middlewares(need, config);
}

}  // namespace sparkops::route
