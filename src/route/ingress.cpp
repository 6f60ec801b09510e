#include <algorithm>

#include "route/claims.hpp"
#include "route/draft.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

struct Controller {
  std::string class_name;
  const IngressProfile* profile = nullptr;
};

const IngressProfile* profile_unseen(const Request& request, const std::string& class_name) {
  // The live route records a profile, and whoever made it may have had the right to read the IngressClass.
  const api::Object* live = request.existing_of(api::types::ingress);
  if (live != nullptr && class_of_ingress(live->body) == class_name)
    return ingress_profile_named(live->meta.annotation(api::keys::controller));
  return ingress_profile_named(class_name);
}

Controller find_controller(const Request& request, std::vector<model::Note>& notes) {
  const model::RelatedObjects& related = *request.snapshot.related;
  const bool listed = related.visibility(api::types::ingress_class) == model::Visibility::Listed;
  Controller controller{request.route_config.class_name, ingress_profile_named(request.route_config.controller)};
  for (const auto& [name, candidate] : related.all(api::types::ingress_class)) {
    if (controller.class_name.empty() && is_default_class(candidate)) controller.class_name = name;
  }
  if (const api::Object* live = request.existing_of(api::types::ingress);
      live != nullptr && controller.class_name.empty() && !listed) {
    controller.class_name = class_of_ingress(live->body);
  }

  const api::Object* found = related.find(api::types::ingress_class, controller.class_name);
  if (controller.profile == nullptr)
    controller.profile = found != nullptr ? profile_of(*found) : profile_unseen(request, controller.class_name);
  const bool needs_class = controller.profile == nullptr || !controller.profile->goes_by_class_name;
  if (listed && found == nullptr && needs_class) {
    notes.push_back(model::warning(
        controller.class_name.empty()
            ? "the cluster has no default IngressClass, so no controller may serve the Ingress; name one with --class"
            : fmt::format("there is no IngressClass \"{}\" yet", controller.class_name)));
  }
  if (controller.profile == nullptr) {
    const std::string why = found != nullptr
                                ? "there is no profile for the controller " + json::text(found->body, "spec.controller")
                                : "the ingress controller is unknown";
    notes.push_back(model::warning(why + ", so the Ingress is a plain one, with nothing for gRPC, long streams or "
                                         "sub-paths; name a profile with --controller, or add --annotation"));
  }
  return controller;
}

std::string ingress_name(const Request& request) {
  if (!request.route_config.ingress_name.empty()) return request.route_config.ingress_name;
  const bool has_usual_name = std::ranges::any_of(request.existing, [&](const api::Object* object) {
    return object->type == api::types::ingress && object->meta.name == request.name();
  });
  return request.endpoint.route.ingress_name.empty() || has_usual_name ? request.name()
                                                                       : request.endpoint.route.ingress_name;
}

std::vector<model::TlsEntry> certificates(const Request& request) {
  std::vector<model::TlsEntry> tls = request.route_config.tls;
  const bool issued = !request.route_config.issuer.empty() || !request.route_config.cluster_issuer.empty();
  if (issued && tls.empty()) tls.push_back({.secret = request.name() + "-tls"});
  for (model::TlsEntry& entry : tls) {
    if (entry.hosts.empty()) entry.hosts = request.route_config.hosts;
  }
  return tls;
}

void fill_in_backend(const Request& request, Json& backend) {
  if (request.is_sealed) backend = nullptr;
  if (backend.contains("resource")) return;
  Json& service = backend["service"];
  if (json::text(service, "name").empty()) service = {{"name", request.service()}};
  if (json::is_blank(json::at(service, "port"))) service["port"] = {{"number", request.service_port()}};
}

Json ingress_spec(const Request& request, const ControllerConfig& config) {
  const model::RouteConfig& route_config = request.route_config;
  Json spec = json::fields(route_config.ingress_spec);
  spec.erase("ingressClassName");
  if (route_config.ingress_spec.is_null()) {
    for (const std::string& host : route_config.hosts) spec["rules"].push_back({{"host", host}});
    if (route_config.hosts.empty()) spec["rules"].push_back(Json::object());
  }
  const auto first_given = [](std::initializer_list<std::string> choices) {
    return *std::ranges::find_if_not(choices, &std::string::empty);
  };
  for (Json& rule : spec["rules"]) {
    if (json::list(rule, "http.paths").empty()) rule["http"]["paths"] = Json::array({Json::object()});
    for (Json& path : rule["http"]["paths"]) {
      path["path"] = first_given({json::text(path, "path"), config.path, request.prefix(), route_config.path, "/"});
      path["pathType"] =
          first_given({json::text(path, "pathType"), config.path_type, route_config.path_type, "Prefix"});
      fill_in_backend(request, path["backend"]);
    }
  }
  if (spec.contains("defaultBackend")) fill_in_backend(request, spec["defaultBackend"]);
  spec = json::without_blanks(std::move(spec));
  if (const auto tls = certificates(request); !tls.empty()) spec["tls"] = model::encode_tls(tls);
  if (config.takes_no_tls_entry) spec.erase("tls");
  return spec;
}

StringMap ingress_annotations(const model::RouteConfig& route_config, const ControllerConfig& config) {
  StringMap annotations = config.ingress;
  if (!route_config.issuer.empty()) annotations["cert-manager.io/issuer"] = route_config.issuer;
  if (!route_config.cluster_issuer.empty()) annotations["cert-manager.io/cluster-issuer"] = route_config.cluster_issuer;
  for (const auto& [key, value] : route_config.annotations) {
    const auto chain = config.chains.find(key);
    annotations[key] = chain == config.chains.end() || value.empty() ? value : value + chain->second + annotations[key];
  }
  return annotations;
}

/// Empty where the sub-path is not ours to strip.
std::string prefix_to_strip(const Request& request) {
  const bool rewrites_itself = std::ranges::any_of(
      request.route_config.annotations, [](const auto& entry) { return text::contains(entry.first, "rewrite"); });
  return rewrites_itself ? "" : request.prefix();
}

ControllerConfig configure(const Need& need, const IngressProfile& profile) {
  ControllerConfig config;
  const bool has_other_certificate = std::ranges::any_of(profile.tls_annotations, [&](const std::string& key) {
    return !text::is_one_of(need.request.annotation(key), {"", "false"});
  });
  if (!need.tls && has_other_certificate) config.front.emplace();
  profile.configure(need, config);
  return config;
}

/// With no profile, the user's annotations may say all that the controller needs.
ControllerConfig trust_annotations(const Need& need) {
  ControllerConfig config{
      .speaks_tls_to_pod = true, .strips_prefix = true, .sets_context_header = true, .redirects = true};
  if (need.pod_speaks_tls) {
    config.warnings.push_back(fmt::format("must be told to speak TLS to port {}, because of {}", need.port,
                                          need.request.listener().tls_setting));
  }
  return config;
}

}  // namespace

bool is_default_class(const api::Object& ingress_class) {
  return ingress_class.meta.annotation("ingressclass.kubernetes.io/is-default-class") == "true";
}

Draft draft_ingress(const Request& request) {
  Draft draft;
  const model::RouteConfig& route_config = request.route_config;
  const Controller controller = find_controller(request, draft.notes);
  Need need = need_of(request, prefix_to_strip(request));
  need.class_name = controller.class_name;
  need.tls = !certificates(request).empty();
  ControllerConfig config =
      controller.profile != nullptr ? configure(need, *controller.profile) : trust_annotations(need);
  if (controller.profile != nullptr) draft.profile = controller.profile->name;

  Json ingress = api::new_manifest({api::types::ingress, need.ns, ingress_name(request)});
  ingress["metadata"]["labels"] = route_config.labels;
  ingress["metadata"]["annotations"] = ingress_annotations(route_config, config);
  ingress["spec"] = ingress_spec(request, config);
  draft.addresses = addresses_of_ingress(ingress, route_config.ingress_spec.is_null() ? request.prefix() : "");
  draft.objects = std::move(config.extras);
  if (auto fallback = add_fallback(request, config.fallback, ingress))
    draft.objects.push_back({api::types::service, std::move(*fallback)});
  draft.objects.push_back({api::types::ingress, std::move(ingress)});
  for (model::Manifest& object : draft.objects) {
    if (object.type != api::types::ingress || controller.class_name.empty()) continue;
    (config.class_by_annotation ? object.body["metadata"]["annotations"]["kubernetes.io/ingress.class"]
                                : object.body["spec"]["ingressClassName"]) = controller.class_name;
  }
  apply_config(need, std::move(config), controller.profile != nullptr ? draft.profile : "of this class", draft);
  return draft;
}

}  // namespace sparkops::route
