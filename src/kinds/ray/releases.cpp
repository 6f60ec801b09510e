#include "kinds/ray/releases.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::ray {

std::optional<Release> kuberay_release(const model::Snapshot& snapshot) {
  const api::Pod* head = active_head(snapshot);
  if (head == nullptr) return std::nullopt;
  constexpr std::string_view lead = "kuberay_version=v";  // In RAY_USAGE_STATS_EXTRA_TAGS.
  const std::string_view spec = head->spec.text();
  const std::size_t at = spec.find(lead);
  if (at == std::string_view::npos) return std::nullopt;
  return model::parse_version(text::cut(spec.substr(at + lead.size(), 20), ';').first);
}

bool creator_turns_login_off(const model::Snapshot& snapshot) {
  return snapshot.mode == model::OperatorMode::Absent || kuberay_release(snapshot) >= Release{1, 8, 0};
}

std::optional<model::Refusal> refuse_release(const Spec& spec, const model::Snapshot& snapshot,
                                             std::optional<Release> ray) {
  const std::optional<Release> kuberay = kuberay_release(snapshot);
  const Json& container = spec.head.container();
  const bool decides_itself =
      spec.auth.token || container.contains("envFrom") || text::contains(json::dump(container), "RAY_AUTH_");
  const api::Pod* head = active_head(snapshot);
  const bool runs_already = head != nullptr && head->ready &&
                            json::text(head->container(spec.head.container_name()), "image") == spec.head.image();
  if (ray < Release{2, 61, 0} || !kuberay || creator_turns_login_off(snapshot) || decides_itself || runs_already)
    return std::nullopt;
  return model::Refusal{
      fmt::format("a head of Ray {} could not start: it wants a token unless its login is turned off, and KubeRay {} "
                  "does neither",
                  model::format_version(*ray), model::format_version(*kuberay)),
      "Set spec.authOptions.mode to token. To stay without a login, give the Ray container of the head and of every "
      "group the variable RAY_AUTH_MODE=disabled, which KubeRay 1.8 does by itself."};
}

}  // namespace sparkops::ray
