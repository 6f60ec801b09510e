#include "kinds/ray/spec.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "kinds/ray/start_params.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::ray {
namespace {

using model::Fields;

constexpr Fields::Known cluster_fields =
    "upgradeStrategy authOptions suspend idleSuspend idleTerminationOptions managedBy autoscalerOptions "
    "headServiceAnnotations enableInTreeAutoscaling gcsFaultToleranceOptions historyServerOptions networkPolicy "
    "tlsOptions headGroupSpec rayVersion workerGroupSpecs";
constexpr Fields::Known head_fields =
    "template headService resources labels rayStartParams serviceType enableIngress ingressOptions ingressHost "
    "ingressPath ingressPathType ingressTLS ingressSpec";
constexpr Fields::Known worker_fields =
    "suspend groupName replicas minReplicas maxReplicas idleTimeoutSeconds priority resources labels rayStartParams "
    "template scaleStrategy numOfHosts labelRefs";

Group decode_group(const Fields& fields, Spec& spec) {
  Group group{.pod_template = model::read_pod_template(fields, "template", spec.notes),
              .params = fields.string_map("rayStartParams"),
              .labels = fields.string_map("labels")};
  if (json::list(group.pod_template, "spec.containers").empty()) {
    fields.reject("template", "has no container", "Add one that runs a Ray image.");
    group.pod_template["spec"]["containers"] = Json::array({{{"name", "ray"}}});
  }
  const Fields resources = fields.object("resources", "");
  std::map<std::string, Quantity> amounts;
  for (const auto& [name, amount] : json::fields(resources.raw()))
    amounts[name] = resources.quantity(name).value_or(Quantity());
  for (const char* param : {"num-cpus", "num-gpus", "memory", "resources"}) {
    if (!amounts.empty() && group.params.contains(param))
      fields.reject("resources", fmt::format("is set, and so is rayStartParams.{}", param), "Keep one of them.");
  }
  add_group_params(amounts, group.labels, group.params);
  return group;
}

Group decode_workers(const Fields& fields, Spec& spec) {
  Group group = decode_group(fields, spec);
  group.name = fields.text("groupName");
  if (group.name.empty()) fields.reject("groupName", "is required");
  if (std::ranges::find(spec.workers, group.name, &Group::name) != spec.workers.end())
    fields.reject("groupName", "is the name of an earlier group");
  group.min_replicas = fields.count("minReplicas").value_or(0);
  group.max_replicas = fields.count("maxReplicas").value_or(std::numeric_limits<int>::max());
  if (group.min_replicas > group.max_replicas) fields.reject("minReplicas", "is above maxReplicas");
  group.max_replicas = std::max(group.min_replicas, group.max_replicas);
  const bool suspended = spec.suspended || fields.flag("suspend").value_or(false);
  group.replicas =
      suspended ? 0 : std::clamp(fields.count("replicas").value_or(0), group.min_replicas, group.max_replicas);
  group.hosts = std::max(1, fields.count("numOfHosts").value_or(1));
  constexpr std::int64_t most_pods = 20'000;
  if (std::int64_t{group.replicas} * group.hosts > most_pods)
    fields.deny("replicas", fmt::format("comes to more than the limit of {} pods in a group", most_pods));
  group.workers_to_delete = fields.object("scaleStrategy", "workersToDelete scaleGate").strings("workersToDelete");
  if (fields.has("labelRefs")) spec.needs_kuberay.push_back(fields.path("labelRefs"));
  return group;
}

std::optional<model::RouteConfig> decode_ingress(const Fields& head, Spec& spec) {
  const Fields options = head.object("ingressOptions", "host path pathType tls");
  const std::vector<std::string> path_types{"Exact", "Prefix", "ImplementationSpecific"};
  const auto either = [](const std::string& first, const std::string& second) {
    return first.empty() ? second : first;
  };
  model::RouteConfig route_config{
      .path = either(options.text("path"), head.text("ingressPath")),
      .path_type = either(options.choice("pathType", path_types), head.choice("ingressPathType", path_types)),
      .tls = options.has("tls") ? model::read_tls(options, "tls") : model::read_tls(head, "ingressTLS"),
      .ingress_spec = model::read_ingress_spec(head, "ingressSpec")};
  if (const std::string host = either(options.text("host"), head.text("ingressHost")); !host.empty())
    route_config.hosts.push_back(host);
  const auto enabled = head.flag("enableIngress");
  if (!enabled) {
    if (route_config != model::RouteConfig{})
      spec.notes.push_back(
          model::warning("spec.headGroupSpec describes an Ingress, and has no enableIngress: true, so there is none"));
    return std::nullopt;
  }
  route_config.enabled = *enabled;
  return route_config;
}

void decode_auth(const Fields& top, Spec& spec) {
  const Fields auth = top.object("authOptions", "mode secretName enableK8sTokenAuth");
  if (auth.choice("mode", {"token", "disabled"}) != "token") return;
  const auto version = model::parse_version(spec.ray_version);
  if (!version || *version < std::array{2, 52, 0}) auth.reject("mode", "needs spec.rayVersion to be 2.52.0 or later");
  spec.auth = {.token = true,
               .by_kubernetes = auth.flag("enableK8sTokenAuth").value_or(false),
               .secret = auth.text("secretName")};
  spec.auth.secret_is_generated = spec.auth.secret.empty() && !spec.auth.by_kubernetes;
  if (spec.auth.secret_is_generated) spec.auth.secret = shortened(spec.name);
  if (spec.auth.by_kubernetes) spec.needs_kuberay.push_back(auth.path("enableK8sTokenAuth"));
}

void decode_fault_tolerance(const Fields& top, const api::Metadata& meta, Spec& spec) {
  const Fields options = top.object(
      "gcsFaultToleranceOptions",
      "backend redisUsername redisPassword externalStorageNamespace redisAddress storage activePassiveHeadOptions");
  const std::string& annotation = meta.annotation(fault_tolerance_annotation);
  if (options.present() && !annotation.empty())
    options.reject("", "is set, and so is the annotation ray.io/ft-enabled", "Remove the annotation.");
  spec.fault_tolerance = {.enabled = options.present() || text::lower(annotation) == "true",
                          .storage_namespace = options.has("externalStorageNamespace")
                                                   ? options.text("externalStorageNamespace")
                                                   : meta.annotation(storage_annotation),
                          .options = options.raw()};
  if (spec.fault_tolerance.enabled) {
    spec.needs_kuberay.push_back(options.present() ? options.path("") : "the annotation ray.io/ft-enabled");
  } else if (!json::named(json::at(spec.head.container(), "env"), "RAY_REDIS_ADDRESS").is_null()) {
    options.reject("", "is missing, and the head sets RAY_REDIS_ADDRESS",
                   "KubeRay refuses that. Give the address as redisAddress here.");
  }
}

void decode_features(const Fields& top, const api::Metadata& meta, Spec& spec) {
  spec.recreates = top.object("upgradeStrategy", "type").choice("type", {"Recreate", "None"}) == "Recreate";
  spec.overwrites_command = text::lower(meta.annotation(overwrite_annotation)) == "true";
  spec.serves_applications = meta.label("ray.io/originated-from-crd") == "RayService";
  spec.managed_by = top.text("managedBy") == "ray.io/kuberay-operator" ? "" : top.text("managedBy");
  spec.autoscaling = top.flag("enableInTreeAutoscaling").value_or(false);
  const Fields autoscaler = top.object("autoscalerOptions",
                                       "resources image imagePullPolicy securityContext idleTimeoutSeconds "
                                       "upscalingMode version env envFrom volumeMounts command args");
  if (spec.autoscaling) spec.autoscaler_options = autoscaler.raw();
  spec.tls = top.object("tlsOptions", "enabled").flag("enabled").value_or(false);
  spec.collector_options = top.object("historyServerOptions", "collectorOptions").object("collectorOptions", "").raw();
  spec.service_annotations = top.string_map("headServiceAnnotations");

  if (spec.autoscaling) spec.needs_kuberay.emplace_back("the autoscaler (spec.enableInTreeAutoscaling)");
  if (spec.tls) spec.needs_kuberay.push_back(top.path("tlsOptions"));
  for (const char* field : {"historyServerOptions", "networkPolicy", "idleTerminationOptions"}) {
    if (top.has(field)) spec.needs_kuberay.push_back(top.path(field));
  }
  if (meta.annotation("ray.io/enable-serve-service") == "true")
    spec.needs_kuberay.emplace_back("the annotation ray.io/enable-serve-service");
  if (meta.labels.contains("ray.io/gang-scheduling-enabled")) spec.needs_kuberay.emplace_back("gang scheduling");
}

void warn_of_other_releases(Spec& spec) {
  const auto head = version_in_tag(spec.head.image());
  for (const Group& group : spec.workers) {
    const auto version = version_in_tag(group.image());
    if (!head || !version || *head == *version) continue;
    spec.notes.push_back(
        model::warning(fmt::format("group {} is on {}, another Ray release than the head's {}; its workers cannot join",
                                   group.name, model::image_tag(group.image()), model::image_tag(spec.head.image()))));
  }
}

void warn_of_overrides(Spec& spec) {
  for (const Group* group : spec.groups()) {
    const auto warn = [&](const std::string& field) {
      spec.notes.push_back(model::warning(fmt::format("{} in {} has no effect, because KubeRay overrides it", field,
                                                      group->is_head ? "the head" : "group " + group->name)));
    };
    const StringMap effective = effective_params(spec, *group);
    for (const auto& [name, value] : group->params) {
      if (!effective.contains(name) && text::lower(value) != "true") warn("rayStartParams." + name);
    }
    for (const std::string& label : {name_label, node_type_label, group_label}) {
      if (json::at(group->pod_template, "metadata.labels").contains(label)) warn("the label " + label);
    }
  }
}

}  // namespace

std::string shortened(std::string name, std::size_t longest) {
  if (name.size() > longest) name.erase(0, name.size() - longest);
  if (!name.empty() && name[0] < 'a') name[0] = 'r';
  return name;
}

const api::Pod* active_head(const model::Snapshot& snapshot) {
  const auto found =
      std::ranges::find_if(snapshot.pods, [](const api::Pod& pod) { return pod.active() && is_head(pod); });
  return found == snapshot.pods.end() ? nullptr : &*found;
}

std::optional<std::array<int, 3>> version_in_tag(const std::string& image) {
  const auto version = model::parse_version(model::image_tag(image));
  const bool is_rays_own = text::contains_any("/" + image, {"/ray:", "/ray-ml:", "/ray-llm:"});
  return is_rays_own ? version : std::nullopt;
}

std::string Spec::service_name() const {
  const std::string given = json::text(head_service, "metadata.name");
  return given.empty() ? name + "-head-svc" : given;
}

std::string Spec::head_address() const {
  return fmt::format("{}.{}.svc.cluster.local:{}", service_name(), ns, head_port("port", 6379));
}

std::string Spec::head_address_for(const Group& group) const {
  // A certificate has the full name, and a pod with DNS of its own may have no search path.
  const bool needs_full_name = tls || !json::named(json::member(group.container(), "env"), "RAY_USE_TLS").is_null() ||
                               text::is_one_of(json::text(group.pod_template, "spec.dnsPolicy"), {"None", "Default"}) ||
                               (json::boolean(group.pod_template, "spec.hostNetwork").value_or(false) &&
                                json::text(group.pod_template, "spec.dnsPolicy") != "ClusterFirstWithHostNet");
  return needs_full_name ? head_address() : fmt::format("{}.{}.svc:{}", service_name(), ns, head_port("port", 6379));
}

int Spec::head_port(const std::string& param, int fallback) const {
  return port_param(head.params, param, fallback);
}

std::vector<const Group*> Spec::groups() const {
  std::vector<const Group*> all{&head};
  for (const Group& group : workers) all.push_back(&group);
  return all;
}

std::optional<std::array<int, 3>> Spec::version() const {
  return ray_version.empty() ? version_in_tag(head.image()) : model::parse_version(ray_version);
}

Spec decode_spec(const api::Object& resource, const std::string& path) {
  Spec spec{.name = resource.meta.name, .ns = resource.meta.ns, .uid = resource.meta.uid};
  const Fields top(json::member(resource.body, "spec"), path, cluster_fields, spec.fields);
  const Fields head = top.object("headGroupSpec", head_fields);
  if (!head.present()) top.fail("headGroupSpec", "is required");
  spec.ray_version = top.text("rayVersion");
  spec.suspended = top.flag("suspend").value_or(false) || top.flag("idleSuspend").value_or(false);
  spec.head = decode_group(head, spec);
  spec.head.is_head = true;
  spec.head.replicas = spec.suspended ? 0 : 1;
  for (const Fields& group : top.objects("workerGroupSpecs", worker_fields))
    spec.workers.push_back(decode_workers(group, spec));
  spec.head.name = std::ranges::find(spec.workers, "head", &Group::name) == spec.workers.end() ? "head" : "headgroup";

  const Fields service = head.object("headService", "apiVersion kind metadata spec status");
  std::ignore = service.object("spec", "").objects("ports", "");
  spec.head_service = service.raw();
  spec.service_type = head.text("serviceType");
  spec.ingress = decode_ingress(head, spec);
  decode_features(top, resource.meta, spec);
  decode_auth(top, spec);
  decode_fault_tolerance(top, resource.meta, spec);
  warn_of_other_releases(spec);
  warn_of_overrides(spec);
  return spec;
}

}  // namespace sparkops::ray
