#include "kinds/connect/spec.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/spark/drift.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::connect {
namespace {

using model::Fields;

void check_name(const std::string& name, model::FieldReport& report) {
  constexpr std::size_t longest = 56;
  if (api::is_service_name(name) && name.size() <= longest) return;
  report.faults.push_back(
      {fmt::format("metadata.name: must be at most {} lower-case letters, digits and dashes, and start with a letter",
                   longest),
       "Its Service is named after it.", true});
}

std::optional<Gpu> decode_gpu(const Fields& gpu) {
  if (!gpu.present()) return std::nullopt;
  const auto [vendor, device] = text::cut(gpu.text("name"), '/');
  if (device != "gpu" || !api::is_dns_name(vendor))
    gpu.reject("name", "must have the form VENDOR/gpu, such as nvidia.com/gpu");
  if (!gpu.has("quantity")) gpu.reject("quantity", "is required");
  return Gpu{vendor, gpu.count("quantity", 1).value_or(1)};
}

RoleSpec decode_role(const Fields& fields, const std::string& container, Spec& spec) {
  RoleSpec role{.cores = fields.count("cores", 1),
                .core_request = fields.quantity("coreRequest"),
                .core_limit = fields.quantity("coreLimit"),
                .memory = fields.text("memory"),
                .gpu = decode_gpu(fields.object("gpu", "name quantity")),
                .pod_template = model::read_pod_template(fields, "template", spec.notes)};
  if (!role.memory.empty() && !spark::mebibytes(role.memory))
    fields.deny("memory", "must be a size as Spark writes it, such as 512m or 4g");
  if (role.core_request && !role.core_request->positive()) fields.deny("coreRequest", "must be more than zero");
  if (role.core_limit && !role.core_limit->positive()) fields.deny("coreLimit", "must be more than zero");

  const Json& main = model::main_container(std::as_const(role.pod_template), container);
  role.container = json::text(main, "name").empty() ? container : json::text(main, "name");
  role.image = json::text(main, "image");
  if (!role.image.empty() && !spec.image.empty() && role.image != spec.image) {
    spec.notes.push_back(model::warning(fmt::format("{} sets the image {}, which shadows spec.image ({})",
                                                    fields.path("template"), role.image, spec.image)));
  }
  if (role.image.empty()) role.image = spec.image;
  return role;
}

void check_cpu_fits(const Fields& fields, const Json& container, std::optional<Quantity> request,
                    std::optional<Quantity> limit) {
  if (!request) request = Quantity::from_json(json::at(container, "resources.requests.cpu"));
  if (!limit) limit = Quantity::from_json(json::at(container, "resources.limits.cpu"));
  if (request && limit && *request > *limit)
    fields.deny("", fmt::format("the CPU request ({}) is above the limit ({})", request->str(), limit->str()));
}

void check_user_settings(const Fields& settings, const spark::Conf& conf, const std::string& ns) {
  for (const auto& [key, value] : conf) {
    const bool authenticates = key.starts_with("spark.kubernetes.authenticate.");
    if (authenticates && key.ends_with(".serviceAccountName"))
      settings.deny(key, "is not allowed", "Set serviceAccountName in the pod template.");
    if (key.starts_with("spark.kubernetes.") && key.ends_with("container.image"))
      settings.deny(key, "is not allowed", "Set spec.image.");
    if ((authenticates && (key.ends_with(".oauthToken") || key.ends_with(".oauthTokenFile"))) ||
        key == "spark.master" || key == "spark.kubernetes.driver.master") {
      settings.deny(key, "is not allowed", "The server uses the cluster that it runs in. Remove the setting.");
    }
    if (key == "spark.kubernetes.namespace" && value != ns)
      settings.deny(key, "must be the resource's own namespace, " + ns);
    const bool is_cpu =
        text::is_one_of(key, {"spark.kubernetes.executor.request.cores", "spark.kubernetes.executor.limit.cores"});
    if (is_cpu && !Quantity::parse(value).value_or(Quantity()).positive())
      settings.deny(key, "must be a quantity above zero");
    if (key == "spark.executor.cores" && text::to_integer(value).value_or(0) < 1)
      settings.deny(key, "must be a whole number above zero");
    if (key.empty() || key.starts_with('-') || text::contains(key, "="))
      settings.deny(key, "is not the name of a setting");
  }
}

void add_dependencies(const Fields& deps, spark::Conf& conf) {
  for (const auto& [field, option] : StringMap{{"jars", "--jars"},
                                               {"packages", "--packages"},
                                               {"excludePackages", "--exclude-packages"},
                                               {"repositories", "--repositories"}}) {
    const std::vector<std::string> items = deps.strings(field);
    if (items.empty()) continue;
    conf[option] = text::join(items, ",");
    if (field != "jars") conf.emplace("spark.jars.ivy", "/tmp/.ivy2");
  }
}

void add_dynamic_allocation(const Fields& allocation, spark::Conf& conf) {
  if (!allocation.flag("enabled").value_or(false)) return;
  const std::string prefix = "spark.dynamicAllocation.";
  conf[prefix + "enabled"] = "true";
  conf[prefix + "shuffleTracking.enabled"] =
      allocation.flag("shuffleTrackingEnabled").value_or(true) ? "true" : "false";
  if (const auto timeout = allocation.integer("shuffleTrackingTimeout"))
    conf[prefix + "shuffleTracking.timeout"] = std::to_string(*timeout);
  const char* lower = nullptr;
  for (const char* key : {"minExecutors", "initialExecutors", "maxExecutors"}) {
    const auto count = allocation.count(key);
    if (!count) continue;
    if (lower != nullptr && *count < *allocation.count(lower))
      allocation.deny(key, fmt::format("must not be less than {}", lower));
    conf[prefix + key] = std::to_string(*count);
    lower = key;
  }
}

void add_role_settings(const Fields& fields, const RoleSpec& role, const std::string& name, spark::Conf& conf) {
  if (!role.memory.empty()) conf["spark." + name + ".memory"] = role.memory;
  if (!role.gpu) return;
  const std::string prefix = "spark." + name + ".resource.gpu.";
  if (spark::setting(conf, prefix + "discoveryScript").empty() &&
      spark::setting(conf, "spark.resources.discoveryPlugin").empty()) {
    fields.deny("gpu", "is set, and Spark is not told how to find it",
                "Add " + prefix + "discoveryScript to sparkConf.");
  }
  conf[prefix + "amount"] = std::to_string(role.gpu->quantity);
  conf[prefix + "vendor"] = role.gpu->vendor;
}

/// In the operator's order, where a later value wins.
spark::Conf decode_settings(const Fields& top, const Fields& server, const Fields& executor, const Spec& spec) {
  spark::Conf conf = top.string_map("sparkConf");
  check_user_settings(top.object("sparkConf", ""), conf, spec.ns);
  conf.erase("spark.kubernetes.driver.pod.name");
  add_dependencies(top.object("deps", "jars packages excludePackages repositories"), conf);
  for (const auto& [key, value] : top.string_map("hadoopConf"))
    conf[key.starts_with("spark.hadoop.") ? key : "spark.hadoop." + key] = value;
  add_role_settings(server, spec.server, "driver", conf);
  add_role_settings(executor, spec.executor, "executor", conf);
  if (const auto instances = executor.count("instances")) conf["spark.executor.instances"] = std::to_string(*instances);
  if (spec.executor.cores) conf["spark.executor.cores"] = std::to_string(*spec.executor.cores);
  if (spec.executor.core_request) conf["spark.kubernetes.executor.request.cores"] = spec.executor.core_request->str();
  if (spec.executor.core_limit) conf["spark.kubernetes.executor.limit.cores"] = spec.executor.core_limit->str();
  add_dynamic_allocation(
      top.object("dynamicAllocation",
                 "enabled initialExecutors minExecutors maxExecutors shuffleTrackingEnabled shuffleTrackingTimeout"),
      conf);
  return conf;
}

std::optional<model::RouteConfig> decode_ingress(const Fields& server) {
  const Fields ingress =
      server.object("ingress", "enabled className annotations hosts tls apiVersion kind metadata spec status");
  if (json::is_blank(json::without_blanks(ingress.raw()))) return std::nullopt;
  const Fields metadata = ingress.object("metadata", "name namespace labels annotations creationTimestamp");
  const bool embedded = ingress.has("spec") || ingress.has("metadata");
  model::RouteConfig route_config{
      .enabled = ingress.flag("enabled").value_or(true),
      .class_name = ingress.text("className"),
      .annotations = embedded ? metadata.string_map("annotations") : ingress.string_map("annotations"),
      .labels = metadata.string_map("labels"),
      .tls = model::read_tls(ingress, "tls"),
      .ingress_name = metadata.text("name"),
      .ingress_spec = model::read_ingress_spec(ingress, "spec")};
  // Helm charts write a host as a map.
  if (!json::list(ingress.raw("hosts")).empty() && ingress.raw("hosts").front().is_object()) {
    for (const Fields& host : ingress.objects("hosts", "host paths")) route_config.hosts.push_back(host.text("host"));
  } else {
    route_config.hosts = ingress.strings("hosts");
  }
  return route_config;
}

void check_version(const Fields& top, Spec& spec) {
  if (spec.spark_version.empty()) top.deny("sparkVersion", "is required");
  const auto version = model::parse_version(spec.spark_version);
  if (version && version->front() < 3 &&
      !(spec.server.pod_template.is_null() && spec.executor.pod_template.is_null())) {
    top.deny("sparkVersion", "must be 3.0.0 or later for pod templates");
  }
  // A tag that is the application's own version says nothing about Spark's.
  const auto tagged = model::parse_version(model::image_tag(spec.server.image));
  if (version && tagged && tagged->front() >= 3 && tagged->front() <= 5 && *tagged != *version) {
    spec.notes.push_back(model::warning(fmt::format("spec.sparkVersion is {}, and the image is tagged {}",
                                                    spec.spark_version, model::image_tag(spec.server.image))));
  }
}

}  // namespace

std::string Spec::service_name() const {
  const std::string given = json::text(service, "metadata.name");
  return given.empty() ? server_name() : given;
}

spark::Conf effective_settings(const Spec& spec) {
  spark::Conf conf = spec.conf;
  std::erase_if(conf, [&](const auto& entry) {
    const std::string& key = entry.first;
    return key.ends_with(".label." + name_label) || key.ends_with(".label." + launched_label) ||
           text::is_one_of(key, {"spark.kubernetes.executor.podNamePrefix", "spark.driver.host",
                                 "spark.driver.bindAddress", "spark.driver.port", "spark.driver.blockManager.port"}) ||
           (!spec.executor.pod_template.is_null() && key.starts_with("spark.kubernetes.executor.podTemplate"));
  });
  return conf;
}

model::SuspendField suspend_field() {
  return {.path = "server.template.spec.schedulingGates",
          .value = Json::array({{{"name", api::keys::suspended}}}),
          .leaves_waiting_pod = true};
}

Spec decode_spec(const api::Object& resource) {
  const model::SuspendField gate = suspend_field();
  const Json& stored = json::member(resource.body, "spec");
  Spec spec{.name = resource.meta.name, .ns = resource.meta.ns, .suspended = gate.is_set_in(stored)};
  check_name(spec.name, spec.fields);
  const Json ungated = spec.suspended ? gate.lifted_from(stored, nullptr) : Json();
  const Fields top(spec.suspended ? ungated : stored, "spec",
                   "sparkVersion image hadoopConf sparkConf deps server executor dynamicAllocation", spec.fields);
  const Fields server = top.object("server", "cores coreRequest coreLimit memory gpu template service ingress");
  const Fields executor = top.object("executor", "cores coreRequest coreLimit memory gpu template instances");
  spec.spark_version = top.text("sparkVersion");
  spec.image = top.text("image");
  spec.server = decode_role(server, spark::driver_container, spec);
  spec.executor = decode_role(executor, spark::executor_container, spec);
  check_version(top, spec);
  if (spec.server.image.empty() || spec.executor.image.empty())
    top.reject("image", "is required, unless both pod templates name an image");
  spec.conf = decode_settings(top, server, executor, spec);
  spark::warn_of_overrides(top.string_map("sparkConf"), effective_settings(spec), spec.notes);

  const Fields service = server.object("service", "apiVersion kind metadata spec status");
  std::ignore = service.object("metadata", "").string_map("labels");
  std::ignore = service.object("spec", "").string_map("selector");
  spec.service = service.raw();
  spec.ingress = decode_ingress(server);

  const Spec& checked = spec;
  const auto server_cores = checked.server.cores ? Quantity::from_json(*checked.server.cores) : std::nullopt;
  check_cpu_fits(server, model::main_container(checked.server.pod_template, spark::driver_container),
                 checked.server.core_request ? checked.server.core_request : server_cores, checked.server.core_limit);
  check_cpu_fits(executor, model::main_container(checked.executor.pod_template, spark::executor_container),
                 Quantity::parse(spark::setting(spec.conf, "spark.kubernetes.executor.request.cores",
                                                spark::setting(spec.conf, "spark.executor.cores"))),
                 Quantity::parse(spark::setting(spec.conf, "spark.kubernetes.executor.limit.cores")));
  return spec;
}

}  // namespace sparkops::connect
