#include "kinds/ray/endpoints.hpp"

#include "kinds/ray/assess.hpp"
#include "kinds/ray/listeners.hpp"
#include "kinds/ray/render.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/sidecars.hpp"

namespace sparkops::ray {
namespace {

const std::string class_annotation = "kubernetes.io/ingress.class";

constexpr std::array first_with_token{2, 52, 0};

model::Login login_of(const Spec& spec, const Json& pod_spec, const Json& container, const model::Endpoint& endpoint) {
  // An older Ray takes the variable and ignores it.
  const bool by_token = json::text(json::named(json::member(container, "env"), "RAY_AUTH_MODE"), "value") == "token" &&
                        spec.version().value_or(first_with_token) >= first_with_token;
  // Serve is the user's own application, and the token does not cover it.
  if (!by_token || endpoint.name == model::EndpointName::Serve) {
    const bool is_proxied = endpoint.name != model::EndpointName::Client;
    return is_proxied ? model::find_login_sidecar(pod_spec, json::text(container, "name"), endpoint.port)
                      : model::Login{};
  }
  model::Login login = model::token_login_from(container, "RAY_AUTH_TOKEN");
  login.method = model::LoginMethod::Token;
  login.generated = login.secret == shortened(spec.name) && (spec.auth.secret_is_generated || !spec.auth.token);
  return login;
}

void offer_token(const Spec& spec, model::Endpoint& endpoint) {
  const auto version = spec.version();
  if (endpoint.name == model::EndpointName::Serve) {
    endpoint.logins.no_token_because = "Ray's token does not cover Serve applications";
  } else if (!version) {
    endpoint.logins.no_token_because =
        "the Ray version is unknown, and the token login needs 2.52; set spec.rayVersion";
  } else if (*version < first_with_token) {
    endpoint.logins.no_token_because =
        fmt::format("Ray {}.{} has no token login; it came with 2.52", (*version)[0], (*version)[1]);
  } else {
    endpoint.logins.offered = {
        .method = model::LoginMethod::Token, .secret = shortened(spec.name), .key = token_key, .generated = true};
  }
}

/// The port of a Service that leads to the pod's. Where that is named, the two have one name.
int port_leading_to(const model::Endpoint& endpoint, const Json::array_t& ports) {
  auto found = std::ranges::find_if(ports, [&](const Json& port) {
    const Json& target = json::member(port, "targetPort");
    return (target.is_null() || target == 0 ? json::member(port, "port") : target) == endpoint.port;
  });
  if (found == ports.end())
    found = std::ranges::find(ports, name_of(endpoint.name),
                              [](const Json& port) { return json::text(port, "targetPort"); });
  return found == ports.end() ? endpoint.port : static_cast<int>(json::integer(*found, "port").value_or(endpoint.port));
}

/// KubeRay keeps its existing Serve Service until the next cluster, even if the spec now names another.
std::string serve_service_name(const model::Snapshot& snapshot, const api::Owner& maker, const Json& declared) {
  std::string name = json::text(declared, "metadata.name");
  if (name.empty()) name = maker.name + "-serve-svc";
  if (snapshot.related->find(api::types::service, name) != nullptr) return name;
  for (const auto& [other, service] : snapshot.related->all(api::types::service)) {
    if (service.meta.owned_by(maker.uid) && service.meta.label("ray.io/serve") == maker.name + "-serve") return other;
  }
  return name;
}

std::optional<model::LastingService> lasting_service(const model::Snapshot& snapshot, const model::Endpoint& endpoint) {
  const api::Owner* maker = maker_of(snapshot.wanted);
  if (maker == nullptr) return std::nullopt;
  const bool is_of_service = maker->kind == service_type.kind;
  const bool is_serve = is_of_service && endpoint.name == model::EndpointName::Serve;
  const Json none;
  const Json& holder = snapshot.holder ? snapshot.holder->body : none;
  const Json& declared = json::at(holder, "spec.serveService");
  model::LastingService lasting{
      .name = is_serve ? serve_service_name(snapshot, *maker, declared) : maker->name + "-head-svc",
      .is_due = !json::text(holder, "status.activeServiceStatus.rayClusterName").empty()};
  const api::Object* live = snapshot.related->find(api::types::service, lasting.name);
  // Before 1.5, KubeRay makes no such Service for a RayJob.
  const api::Pod* head = active_head(snapshot);
  const bool job_lacks_it = !snapshot.holder || (head != nullptr && head->ready && live == nullptr);
  if ((!is_of_service && job_lacks_it) || !api::is_service_name(lasting.name)) return std::nullopt;
  lasting.port = live != nullptr || is_serve
                     ? port_leading_to(endpoint, json::list(live != nullptr ? live->body : declared, "spec.ports"))
                     : endpoint.port;
  if (is_serve && live == nullptr &&
      json::text(holder, "spec.upgradeStrategy.type") == "NewClusterWithIncrementalUpgrade")
    lasting.never_made = {
        "under NewClusterWithIncrementalUpgrade, KubeRay makes a Service for each cluster, and none that lasts",
        fmt::format("Use the address of KubeRay's gateway/{}-gateway, which follows the shift of traffic.",
                    maker->name)};
  return lasting;
}

/// KubeRay's own annotations differ on each cluster of a RayService, whose route must outlast the switch.
bool is_kuberays_record(std::string_view annotation) {
  return text::is_one_of(annotation, {"ray.io/hash-without-replicas-and-workers-to-delete", "ray.io/num-worker-groups",
                                      "ray.io/kuberay-version"});
}

/// KubeRay reads enableIngress and ingressOptions, and nothing else.
void describe_kuberays_ingress(const Spec& spec, const model::Snapshot& snapshot, model::Endpoint& dashboard) {
  const std::string name = shortened(spec.name + "-head-ingress");
  const api::Object* live = snapshot.related->find(api::types::ingress, name);
  const Json& head = json::member(snapshot.operators_spec(), "headGroupSpec");
  const bool makes_it =
      snapshot.mode == model::OperatorMode::Present && json::boolean(head, "enableIngress").value_or(false);
  const bool left_it = live != nullptr && live->meta.owned_by(snapshot.wanted.meta.uid) &&
                       !live->meta.labels.contains(api::keys::endpoint);
  if (!makes_it && !left_it) {
    if (snapshot.mode == model::OperatorMode::Absent || live != nullptr) dashboard.route.ingress_name = name;
    return;
  }
  dashboard.route.operator_ingress.name = name;
  const std::string removal = fmt::format("kubectl delete ingress {} -n {}", name, spec.ns);
  dashboard.route.operator_ingress.remedy =
      makes_it ? "Remove spec.headGroupSpec.enableIngress, then run: " + removal : "Run: " + removal;
  const std::string host = json::text(head, "ingressOptions.host");
  const std::vector<std::string> hosts = host.empty() ? std::vector<std::string>() : std::vector{host};
  dashboard.route.operator_ingress.suffices =
      spec.ingress && spec.ingress->enabled && json::boolean(head, "enableIngress").value_or(false) &&
      spec.ingress->ingress_spec.is_null() && spec.ingress->hosts == hosts &&
      spec.ingress->path == json::text(head, "ingressOptions.path") &&
      spec.ingress->tls == model::decode_tls(json::at(head, "ingressOptions.tls"));
}

}  // namespace

std::vector<model::Endpoint> endpoints_of(const Spec& spec, const model::Snapshot& snapshot) {
  Json next = bare_pod(spec, spec.head);
  std::vector<model::Endpoint> endpoints = listening_endpoints(spec, ray_container(next));
  std::optional<api::UnpackedPod> head;
  if (const api::Pod* pod = active_head(snapshot)) head.emplace(*pod);

  for (model::Endpoint& endpoint : endpoints) {
    endpoint.backend.selector = head_selector(spec);
    endpoint.backend.needs_ready = spec.head.container().contains("readinessProbe");
    endpoint.logins.next = login_of(spec, json::member(next, "spec"), ray_container(next), endpoint);
    model::add_sidecar_listeners(json::member(next, "spec"), json::text(ray_container(next), "name"), endpoint);
    if (head) {
      model::add_sidecar_listeners(head->spec, json::text(head->container(spec.head.container_name()), "name"),
                                   endpoint);
      endpoint.add_server(head->pod, login_of(spec, head->spec, head->container(spec.head.container_name()), endpoint));
    }
    offer_token(spec, endpoint);
    endpoint.route.ambient.class_name = snapshot.wanted.meta.annotation(class_annotation);
    endpoint.backend.lasting_service = lasting_service(snapshot, endpoint);
  }

  model::Endpoint& dashboard = endpoints.front();
  dashboard.route.declared = spec.ingress;
  dashboard.route.declared_at = "spec.headGroupSpec.enableIngress";
  for (const auto& [key, value] : snapshot.wanted.meta.annotations) {
    if (key != class_annotation && !model::is_tracking_key(key) && !is_kuberays_record(key))
      dashboard.route.ambient.annotations.emplace(key, value);
  }
  describe_kuberays_ingress(spec, snapshot, dashboard);
  return endpoints;
}

}  // namespace sparkops::ray
