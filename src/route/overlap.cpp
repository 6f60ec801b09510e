#include <algorithm>

#include "route/draft.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::route {
namespace {

/// Hosts and paths, with each pattern cut down to its plain start.
std::vector<std::pair<std::string, std::string>> served_by(const Json& ingress) {
  std::vector<std::pair<std::string, std::string>> served;
  for (const Json& rule : json::list(ingress, "spec.rules")) {
    for (const Json& entry : json::list(rule, "http.paths")) {
      std::string path = text::replace_all(json::text(entry, "path"), "[.]", ".");
      while (path.ends_with('/') || !is_plain_path(path)) path.pop_back();
      served.emplace_back(json::text(rule, "host"), std::move(path));
    }
  }
  return served;
}

}  // namespace

Overlap find_overlap(const Json& ingress, const std::vector<api::Object>& others) {
  Overlap overlap;
  const std::string class_name = json::text(ingress, "spec.ingressClassName");
  const bool turns_host_to_regex =
      json::at(ingress, "metadata.annotations").contains("nginx.ingress.kubernetes.io/rewrite-target");
  const auto ours = served_by(ingress);
  for (const api::Object& other : others) {
    const std::string other_class = json::text(other.body, "spec.ingressClassName");
    if (other.meta.deleting || (!class_name.empty() && !other_class.empty() && class_name != other_class)) continue;
    for (const auto& served : served_by(other.body)) {
      const std::string& host = served.first;
      if (std::ranges::find(ours, served) != ours.end()) {
        overlap.refusals.push_back({fmt::format("{} already serves {}{}/", other.ref().str(),
                                                host.empty() ? "every host at " : host, served.second),
                                    "Choose another host or path."});
      } else if (turns_host_to_regex && std::ranges::any_of(ours, [&](const auto& own) { return own.first == host; })) {
        overlap.notes.push_back(model::warning(fmt::format(
            "a rewrite makes ingress-nginx read every path on {} as a case-insensitive pattern, those of {} too", host,
            other.ref().str())));
        break;
      }
    }
  }
  return overlap;
}

}  // namespace sparkops::route
