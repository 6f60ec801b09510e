#include "route/profile.hpp"

#include "route/lookups.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {

Need need_of(const Request& request, std::string prefix) {
  const Traits& traits = traits_of(request.endpoint.name);
  const bool wants_context_header = traits.needs_base_path && !prefix.empty() && request.endpoint.base_path != prefix;
  return {.request = request,
          .traits = traits,
          .name = request.name(),
          .ns = request.ns(),
          .service = request.service(),
          .port = request.port(),
          .hosts = request.route_config.hosts,
          .pod_speaks_tls = !request.listener().tls_setting.empty(),
          .health_path = request.listener().sidecar.empty() ? traits.health_path : "",
          .prefix = std::move(prefix),
          .path_type = request.route_config.path_type,
          .wants_context_header = wants_context_header};
}

void annotate(StringMap& annotations, const std::string& prefix, const StringMap& values) {
  for (const auto& [key, value] : values) annotations[prefix + key] = value;
}

const api::Object* add_policy(const Need& need, const api::Type& type, Json spec, ControllerConfig& config) {
  for (const auto& [name, other] : listing_of(need.request.snapshot, type).all(type)) {
    const Json& target =
        json::at(other.body, type.group == api::types::target_group.group ? "spec.targetReference" : "spec.targetRef");
    if (name == need.name || json::text(target, "name") != need.service ||
        !text::is_one_of(json::text(target, "kind"), {"", "Service"}))
      continue;
    config.notes.push_back(fmt::format("takes one {} for a Service, so yours, {}, must have these settings: {}",
                                       type.kind, name, json::dump(spec)));
    return &other;
  }
  Json policy = api::new_manifest({type, need.ns, need.name});
  policy["spec"] = std::move(spec);
  config.policies.push_back({type, std::move(policy)});
  return nullptr;
}

std::string path_pattern(const std::string& path) {
  return text::replace_all(path, ".", "[.]");
}

std::string pages_pattern(const Need& need) {
  return fmt::format("{}/(?:{})", path_pattern(need.prefix), text::join(need.traits.pages, "|"));
}

}  // namespace sparkops::route
