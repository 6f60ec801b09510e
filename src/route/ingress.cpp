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
  // Whoever made the route could perhaps read the class.
  const api::Object* live = request.existing_of(api::types::ingress);
  if (live != nullptr && class_of_ingress(live->body) == class_name)
    return ingress_profile_named(live->meta.annotation(api::keys::controller));
  return ingress_profile_named(class_name);
}

Controller find_controller(const Request& request, std::vector<model::Note>& notes) {
  const model::Surroundings& around = *request.snapshot.around;
  const bool listed = around.visibility(api::types::ingress_class) == model::Visibility::Listed;
  Controller controller{request.wish.class_name, ingress_profile_named(request.wish.controller)};
  for (const auto& [name, candidate] : around.all(api::types::ingress_class)) {
    if (controller.class_name.empty() && is_default_class(candidate)) controller.class_name = name;
  }
  if (const api::Object* live = request.existing_of(api::types::ingress);
      live != nullptr && controller.class_name.empty() && !listed) {
    controller.class_name = class_of_ingress(live->body);
  }

  const api::Object* found = around.find(api::types::ingress_class, controller.class_name);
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
  if (!request.wish.ingress_name.empty()) return request.wish.ingress_name;
  const bool has_usual_name = std::ranges::any_of(request.existing, [&](const api::Object* object) {
    return object->type == api::types::ingress && object->meta.name == request.name();
  });
  return request.endpoint.ingress_name.empty() || has_usual_name ? request.name() : request.endpoint.ingress_name;
}

std::vector<model::TlsEntry> certificates(const Request& request) {
  std::vector<model::TlsEntry> tls = request.wish.tls;
  const bool issued = !request.wish.issuer.empty() || !request.wish.cluster_issuer.empty();
  if (issued && tls.empty()) tls.push_back({.secret = request.name() + "-tls"});
  for (model::TlsEntry& entry : tls) {
    if (entry.hosts.empty()) entry.hosts = request.wish.hosts;
  }
  return tls;
}

void fill_in_backend(const Request& request, Json& backend) {
  if (backend.contains("resource")) return;
  Json& service = backend["service"];
  if (json::text(service, "name").empty()) service = {{"name", request.service()}};
  if (json::is_blank(json::at(service, "port"))) service["port"] = {{"number", request.port()}};
}

Json ingress_spec(const Request& request, const Dressing& dressing) {
  const model::Wish& wish = request.wish;
  Json spec = json::fields(wish.ingress_spec);
  spec.erase("ingressClassName");
  if (wish.ingress_spec.is_null()) {
    for (const std::string& host : wish.hosts) spec["rules"].push_back({{"host", host}});
    if (wish.hosts.empty()) spec["rules"].push_back(Json::object());
  }
  const auto first_given = [](std::initializer_list<std::string> choices) {
    return *std::ranges::find_if_not(choices, &std::string::empty);
  };
  for (Json& rule : spec["rules"]) {
    if (json::list(rule, "http.paths").empty()) rule["http"]["paths"] = Json::array({Json::object()});
    for (Json& path : rule["http"]["paths"]) {
      path["path"] = first_given({json::text(path, "path"), dressing.path, request.prefix(), wish.path, "/"});
      path["pathType"] = first_given({json::text(path, "pathType"), dressing.path_type, wish.path_type, "Prefix"});
      fill_in_backend(request, path["backend"]);
    }
  }
  if (spec.contains("defaultBackend")) fill_in_backend(request, spec["defaultBackend"]);
  spec = json::without_blanks(std::move(spec));
  if (const auto tls = certificates(request); !tls.empty()) spec["tls"] = model::encode_tls(tls);
  if (dressing.takes_no_tls_entry) spec.erase("tls");
  return spec;
}

StringMap ingress_annotations(const model::Wish& wish, const Dressing& dressing) {
  StringMap annotations = dressing.ingress;
  if (!wish.issuer.empty()) annotations["cert-manager.io/issuer"] = wish.issuer;
  if (!wish.cluster_issuer.empty()) annotations["cert-manager.io/cluster-issuer"] = wish.cluster_issuer;
  for (const auto& [key, value] : wish.annotations) {
    const auto chain = dressing.chains.find(key);
    annotations[key] =
        chain == dressing.chains.end() || value.empty() ? value : value + chain->second + annotations[key];
  }
  return annotations;
}

/// Empty where the sub-path is not ours to strip.
std::string prefix_to_strip(const Request& request, std::vector<model::Note>& notes) {
  const bool rewrites_itself = std::ranges::any_of(
      request.wish.annotations, [](const auto& entry) { return text::contains(entry.first, "rewrite"); });
  if (request.prefix().empty() || rewrites_itself) return {};
  if (!request.wish.hosts.empty()) return request.prefix();
  notes.push_back(
      model::warning(fmt::format("the path {} is not stripped, because a rewrite on a rule with no host would break "
                                 "other people's Ingresses; give it a host",
                                 request.prefix())));
  return {};
}

Dressing dress(const Need& need, const IngressProfile& profile) {
  Dressing dressing;
  const bool has_other_certificate = std::ranges::any_of(profile.tls_annotations, [&](const std::string& key) {
    return !text::is_one_of(need.request.annotation(key), {"", "false"});
  });
  if (!need.tls && has_other_certificate) dressing.front.emplace();
  profile.dress(need, dressing);
  return dressing;
}

/// With no profile, the user's annotations may say all that the controller needs.
Dressing trust_annotations(const Need& need) {
  Dressing dressing{.speaks_tls_to_pod = true, .strips_prefix = true, .sets_context_header = true, .redirects = true};
  if (need.pod_speaks_tls) {
    dressing.warnings.push_back(fmt::format("must be told to speak TLS to port {}, because of {}", need.port,
                                            need.request.listener().tls_setting));
  }
  return dressing;
}

}  // namespace

bool is_default_class(const api::Object& ingress_class) {
  return ingress_class.meta.annotation("ingressclass.kubernetes.io/is-default-class") == "true";
}

Draft draft_ingress(const Request& request) {
  Draft draft;
  const model::Wish& wish = request.wish;
  const Controller controller = find_controller(request, draft.notes);
  Need need = need_of(request, prefix_to_strip(request, draft.notes));
  need.class_name = controller.class_name;
  need.tls = !certificates(request).empty();
  Dressing dressing = controller.profile != nullptr ? dress(need, *controller.profile) : trust_annotations(need);
  if (controller.profile != nullptr) draft.profile = controller.profile->name;

  Json ingress = api::new_manifest({api::types::ingress, need.ns, ingress_name(request)});
  ingress["metadata"]["labels"] = wish.labels;
  ingress["metadata"]["annotations"] = ingress_annotations(wish, dressing);
  ingress["spec"] = ingress_spec(request, dressing);
  draft.addresses = addresses_of_ingress(ingress, wish.ingress_spec.is_null() ? request.prefix() : "");
  draft.objects = std::move(dressing.extras);
  if (auto fallback = add_fallback(request, dressing.fallback, ingress))
    draft.objects.push_back({api::types::service, std::move(*fallback)});
  draft.objects.push_back({api::types::ingress, std::move(ingress)});
  for (model::Manifest& object : draft.objects) {
    if (object.type != api::types::ingress || controller.class_name.empty()) continue;
    (dressing.class_by_annotation ? object.body["metadata"]["annotations"]["kubernetes.io/ingress.class"]
                                  : object.body["spec"]["ingressClassName"]) = controller.class_name;
  }
  wear(need, std::move(dressing), controller.profile != nullptr ? draft.profile : "of this class", draft);
  return draft;
}

}  // namespace sparkops::route
