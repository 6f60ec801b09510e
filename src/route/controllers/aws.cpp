// The AWS Load Balancer Controller, EKS Auto Mode and VPC Lattice.
#include "route/lookups.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {
namespace {

const std::string alb = "alb.ingress.kubernetes.io/";
const std::string any_grpc_code = "0-99";
const std::string any_answer = "200-499";  // Includes a login's 401 and 403.

/// An ALB's settings. Those of the class win over the annotations.
struct AlbSettings {
  std::string group;
  bool class_sets_group = false;
  std::string scheme;
  bool has_certificate = false;
  bool redirects_to_https = false;
  bool class_sets_attributes = false;
  bool class_is_unread = false;
};

AlbSettings alb_settings(const Need& need) {
  const Request& request = need.request;
  const model::RelatedObjects& related = *request.snapshot.related;
  AlbSettings settings{.group = request.annotation(alb + "group.name"),
                       .scheme = request.annotation(alb + "scheme"),
                       .has_certificate = !request.annotation(alb + "certificate-arn").empty(),
                       .redirects_to_https = !request.annotation(alb + "ssl-redirect").empty(),
                       .class_is_unread = related.visibility(api::types::ingress_class) == model::Visibility::Unread};
  const api::Object* ingress_class = related.find(api::types::ingress_class, need.class_name);
  const auto ref = ingress_class == nullptr ? std::nullopt : parameters_of(*ingress_class);
  if (!ref) return settings;
  const api::Object* parameters = look_up(request.snapshot, *ref);
  settings.class_is_unread = parameters == nullptr;
  if (parameters == nullptr) return settings;

  const Json& spec = json::at(parameters->body, "spec");
  settings.class_sets_group = !json::text(spec, "group.name").empty();
  if (settings.class_sets_group) settings.group = json::text(spec, "group.name");
  if (spec.contains("scheme")) settings.scheme = json::text(spec, "scheme");
  settings.has_certificate = settings.has_certificate || !json::list(spec, "certificateArn").empty() ||
                             !json::list(spec, "certificateARNs").empty();
  settings.redirects_to_https = settings.redirects_to_https || spec.contains("sslRedirectPort");
  settings.class_sets_attributes = !json::list(spec, "loadBalancerAttributes").empty();
  return settings;
}

/// From the user's listen-ports, such as [{"HTTP":80},{"HTTPS":443}]. One with TLS is preferred.
std::optional<ControllerConfig::Front> front_in(const Json& listeners, const char* protocol) {
  for (const Json& listener : json::list(listeners)) {
    if (const auto port = json::integer(listener, protocol))
      return ControllerConfig::Front{static_cast<int>(*port), std::string_view(protocol) == "HTTPS"};
  }
  return std::nullopt;
}

void set_alb_listener(const Need& need, const AlbSettings& settings, ControllerConfig& config) {
  const bool is_secure = need.tls || need.traits.grpc || settings.has_certificate;
  // With a certificate, the controller listens on 443 by itself.
  if (need.tls || need.traits.grpc) config.ingress[alb + "listen-ports"] = R"([{"HTTPS":443}])";
  config.front = {is_secure ? 443 : 80, is_secure};
  if (const std::string given = need.request.annotation(alb + "listen-ports"); !given.empty()) {
    const Json listeners = json::parse_or_null(given);
    const auto plain = front_in(listeners, "HTTP");
    const auto secure = front_in(listeners, "HTTPS");
    if (plain || secure) config.front = secure ? secure : plain;
    if (!plain && !secure) config.cannot = R"(takes only JSON such as [{"HTTPS":443}] in listen-ports)";
    if (plain && need.traits.grpc && !(secure && settings.redirects_to_https))
      config.cannot = "carries gRPC only over TLS; take HTTP out of listen-ports, or add ssl-redirect";
  }
  if (!config.front->tls || settings.has_certificate) return;
  config.warnings.push_back(fmt::format(
      "takes its certificate from ACM, by the host's name or the annotation certificate-arn, and never from a Secret{}",
      settings.group.empty() ? "" : "; if it finds none, it stops updating the whole group " + settings.group));
}

/// In an IngressGroup, two different values for one attribute stop the controller for every Ingress of the group.
void set_idle_timeout(const Need& need, const AlbSettings& settings, ControllerConfig& config) {
  const std::string key = alb + "load-balancer-attributes";
  const std::string longest = "idle_timeout.timeout_seconds=4000";
  const api::Object* live = need.request.existing_of(api::types::ingress);
  const bool was_set = live != nullptr && live->meta.annotation(key) == longest;
  if (settings.group.empty() && (!settings.class_is_unread || was_set)) {
    config.ingress[key] = longest;
  } else if (need.request.annotation(key).empty() && !settings.class_sets_attributes) {
    config.warnings.push_back(
        fmt::format("ends a call that is quiet for 60 s unless the balancer's idle timeout is raised, which is left to "
                    "its owner: {}",
                    settings.group.empty() ? "the class cannot be read, and may share it"
                                           : "it serves the group " + settings.group));
  }
}

void strip_on_alb(const Need& need, ControllerConfig& config) {
  const Json rewrite = {{"regex", "^" + path_pattern(need.prefix) + "/(.*)$"}, {"replace", "/$1"}};
  const Json transform = {{"type", "url-rewrite"}, {"urlRewriteConfig", {{"rewrites", Json::array({rewrite})}}}};
  config.ingress[alb + "transforms." + need.service] = json::dump(Json::array({transform}));
  config.strips_prefix = true;
}

/// `setting` says where a balancer's group and scheme are given.
void configure_any_alb(const Need& need, const AlbSettings& settings, const std::string& setting,
                       ControllerConfig& config) {
  config.ingress[alb + "target-type"] = "ip";
  set_alb_listener(need, settings, config);
  set_idle_timeout(need, settings, config);
  if (need.traits.grpc) {
    annotate(config.ingress, alb, {{"backend-protocol-version", "GRPC"}, {"success-codes", any_grpc_code}});
  } else {
    config.ingress[alb + "healthcheck-path"] = need.traits.health_path;
    if (need.health_path.empty()) config.ingress[alb + "success-codes"] = any_answer;
  }
  if (need.pod_speaks_tls)
    annotate(config.ingress, alb, {{"backend-protocol", "HTTPS"}, {"healthcheck-protocol", "HTTPS"}});
  config.speaks_tls_to_pod = true;
  if (!need.prefix.empty()) strip_on_alb(need, config);

  config.balancer = {.is_cloud = true,
                     .is_internal = settings.scheme != "internet-facing" && !settings.class_is_unread};
  if (settings.class_is_unread) {
    config.notes.emplace_back(
        "may have a certificate, a group and a scheme in its class, which cannot be read, so the address may be HTTPS, "
        "or internal");
    return;
  }
  if (settings.scheme.empty()) {
    config.notes.push_back(fmt::format(
        "makes an internal balancer, which only the VPC reaches, unless {}scheme is internet-facing", setting));
  }
  if (settings.class_sets_group) return;
  config.balancer.host_rule = {
      .cause = "each Ingress gets an ALB of its own unless they are in one group",
      .hint = fmt::format("Choose another host, or give both the same {}group.name.", setting),
      .key = alb + "group.name",
      .values = settings.group.empty() ? std::vector<std::string>() : std::vector{settings.group}};
}

}  // namespace

std::optional<api::Ref> parameters_of(const api::Object& ingress_class) {
  const Json& named = json::at(ingress_class.body, "spec.parameters");
  for (const api::Type& type : {api::types::alb_class_params, api::types::eks_class_params}) {
    if (json::text(named, "apiGroup") == type.group && json::text(named, "kind") == type.kind)
      return api::Ref{type, "", json::text(named, "name")};
  }
  return std::nullopt;
}

void configure_alb(const Need& need, ControllerConfig& config) {
  configure_any_alb(need, alb_settings(need), "the annotation " + alb, config);
  if (!need.prefix.empty()) config.warnings.emplace_back("strips a sub-path only from release 2.14.1");
}

void configure_eks_auto(const Need& need, ControllerConfig& config) {
  AlbSettings settings = alb_settings(need);
  if (!settings.class_sets_group && !std::exchange(settings.group, "").empty())
    config.warnings.emplace_back("ignores the annotation group.name, and takes a group only from IngressClassParams");
  configure_any_alb(need, settings, "IngressClassParams' spec.", config);
  if (!need.prefix.empty())
    config.warnings.emplace_back("is not known to strip a sub-path; `expose` calls the route to see whether it works");
}

void configure_alb_gateway(const Need& need, ControllerConfig& config) {
  // Without this the controller looks for node ports, finds none, and stops updating the whole Gateway.
  Json group = {{"targetType", "ip"}};
  Json& check = group["healthCheckConfig"];
  if (need.traits.grpc) {
    check["matcher"]["grpcCode"] = any_grpc_code;
  } else {
    check = {{"healthCheckPath", need.traits.health_path},
             {"matcher", {{"httpCode", need.health_path.empty() ? any_answer : "200"}}}};
  }
  if (need.pod_speaks_tls) check["healthCheckProtocol"] = "HTTPS";
  if (need.pod_speaks_tls) group["protocol"] = "HTTPS";
  config.speaks_tls_to_pod = true;
  const api::Object* users =
      add_policy(need, target_group_type(need.request.snapshot),
                 {{"targetReference", {{"group", ""}, {"kind", "Service"}, {"name", need.service}}},
                  {"defaultConfiguration", std::move(group)}},
                 config);
  if (users != nullptr && json::text(users->body, "spec.defaultConfiguration.targetType") != "ip")
    config.cannot = fmt::format("could stop the whole Gateway unless {} has targetType: ip", users->ref().brief());
  if (need.traits.grpc || need.traits.websockets)
    config.warnings.emplace_back(
        "ends a call that is quiet for 60 s unless the Gateway's LoadBalancerConfiguration raises the idle timeout");
  if (need.traits.grpc && need.request.endpoint.backend.lasting_service)
    config.cannot = "takes one health check for a Service, and the operator's serves HTTP as well";
}

void configure_lattice(const Need& need, ControllerConfig& config) {
  config.balancer.is_internal = true;
  if (need.traits.grpc && parse_gateway(need.request.route_config.gateway).listener.empty())
    config.cannot = "needs a GRPCRoute to name an HTTPS listener, as --gateway NAMESPACE/NAME/LISTENER";
}

}  // namespace sparkops::route
