#pragma once

#include <string>
#include <vector>

#include "route/request.hpp"
#include "sparkops/route/traits.hpp"

/// What we know of each controller.
namespace sparkops::route {

/// What one route needs from its controller.
struct Need {
  const Request& request;
  const Traits& traits;
  std::string name;  // The name of our objects.
  std::string ns;
  std::string service;
  int port = 0;
  std::vector<std::string> hosts;
  std::string class_name;
  bool tls = false;
  bool pod_speaks_tls = false;
  std::string health_path;  // Empty for gRPC, and behind a sidecar, whose health path we do not know.
  std::string prefix;       // A sub-path to strip, with no last slash. Empty where there is none.
  std::string path_type;
  bool wants_context_header = false;  // The server learns of the prefix only through X-Forwarded-Context.
};

Need need_of(const Request& request, std::string prefix);

/// What a controller must be given, and what it cannot do. A remark continues "The controller NAME ...".
struct ControllerConfig {
  StringMap ingress;  // Annotations.
  /// The annotations that list steps, each with its separator. The user's steps, a login perhaps, run before ours.
  StringMap chains;
  StringMap service;
  StringMap shortcut;  // For the Service, only while its pod answers and is not Ready.
  /// Annotations for a fallback Service with no pods. Set for a controller that drops a route once its pods are gone.
  StringMap fallback;
  std::string path;  // Where it is not the route config's own.
  std::string path_type;
  std::string app_protocol;               // Where it is not the standard one.
  std::vector<model::Manifest> policies;  // For the Service, and so made before it.
  std::vector<model::Manifest> extras;    // For the route.
  /// Where the balancer listens, if the route's own TLS entries do not tell. Its certificate is then in no Secret of
  /// ours.
  struct Front {
    int port = 443;
    bool tls = true;
  };
  std::optional<Front> front;
  Balancer balancer;
  bool class_by_annotation = false;
  bool takes_no_tls_entry = false;
  bool speaks_tls_to_pod = false;  // The controller speaks TLS to a pod that wants it.
  bool strips_prefix = false;
  bool sets_context_header = false;
  bool redirects = false;  // From "/p" to the landing page.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::string cannot;
};

using Configure = void (*)(const Need&, ControllerConfig&);

struct IngressProfile {
  std::string name;                      // For --controller.
  std::vector<std::string> controllers;  // How an IngressClass's spec.controller starts, where that is settled.
  std::vector<std::string> usual_classes;
  Configure configure;
  bool goes_by_class_name = false;           // It reads no IngressClass, so there need be none.
  std::vector<std::string> tls_annotations;  // Any of these gives the Ingress a certificate from elsewhere.
};

const std::vector<IngressProfile>& ingress_profiles();
const IngressProfile* ingress_profile_named(std::string_view name);
const IngressProfile* profile_of(const api::Object& ingress_class);

/// The optional parts of the Gateway API that a controller serves.
struct Features {
  bool grpc_route = true;  // With no time limit. Otherwise an HTTPRoute carries gRPC.
  bool timeouts = true;
  bool rewrites = true;
  bool redirects = true;
  bool header_filter = true;
};

struct GatewayProfile {
  std::string name;                        // For --controller.
  std::string controller;                  // A GatewayClass's spec.controllerName.
  std::vector<std::string> usual_classes;  // How their names start.
  Features features;
  bool is_cloud = false;
  bool grpc_needs_tls = false;
  std::vector<api::Type> policies;  // Those that `configure` may write.
  Configure configure = nullptr;
};

const std::vector<GatewayProfile>& gateway_profiles();
/// By our name for it, or by its own.
const GatewayProfile* gateway_profile_named(std::string_view name);

void configure_aks_routing(const Need& need, ControllerConfig& config);
void configure_alb(const Need& need, ControllerConfig& config);
void configure_alb_gateway(const Need& need, ControllerConfig& config);
void configure_contour(const Need& need, ControllerConfig& config);
void configure_contour_gateway(const Need& need, ControllerConfig& config);
void configure_eks_auto(const Need& need, ControllerConfig& config);
void configure_envoy_gateway(const Need& need, ControllerConfig& config);
void configure_f5_nginx(const Need& need, ControllerConfig& config);
void configure_gke(const Need& need, ControllerConfig& config);
void configure_gke_gateway(const Need& need, ControllerConfig& config);
void configure_ingress_nginx(const Need& need, ControllerConfig& config);
void configure_kong(const Need& need, ControllerConfig& config);
void configure_kong_gateway(const Need& need, ControllerConfig& config);
void configure_lattice(const Need& need, ControllerConfig& config);
void configure_skipper(const Need& need, ControllerConfig& config);
void configure_traefik(const Need& need, ControllerConfig& config);
void configure_traefik_gateway(const Need& need, ControllerConfig& config);

void annotate(StringMap& annotations, const std::string& prefix, const StringMap& values);
/// Adds a policy for the Service, unless someone else's policy targets it: that may hold a login, and a second would
/// conflict with it. Returns the other policy, or null.
const api::Object* add_policy(const Need& need, const api::Type& type, Json spec, ControllerConfig& config);
/// The IngressClassParams that an IngressClass names, if they are of a type that we know.
std::optional<api::Ref> parameters_of(const api::Object& ingress_class);

bool is_plain_path(std::string_view path);
/// A plain path, as a regular expression that matches only itself.
std::string path_pattern(const std::string& path);
/// The pages under the sub-path, without their last slash.
std::string pages_pattern(const Need& need);

inline constexpr int an_hour =
    3600;  // In seconds: the longest silence that we let a call have, where it needs a limit.
inline constexpr const char* only_http1 =
    "speaks only HTTP/1.1 to pods, so it cannot carry gRPC; use another class, or --gateway";
inline constexpr const char* grpc_needs_tls = "carries gRPC only over TLS; add --tls-secret";

}  // namespace sparkops::route
