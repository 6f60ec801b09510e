#include "sparkops/judge/losses.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::judge {

Losses Losses::on(const api::Object& resource) {
  if (!resource.meta.annotations.contains(api::keys::lost_applications)) return {};
  const Json stored = json::parse_or_null(resource.meta.annotation(api::keys::lost_applications));
  if (json::integer(stored, "version") != 1) {
    const bool is_later = json::integer(stored, "version") > 1;
    throw Error(Fault::Input, resource.ref().str(),
                fmt::format("the annotation {} is {}", api::keys::lost_applications,
                            is_later ? "from a later release" : "damaged"),
                is_later ? "Upgrade the plugin." : "Remove it.");
  }
  Losses losses{.are_restored = json::boolean(stored, "restore").value_or(false)};
  for (const auto& [name, entry] : json::fields(stored, "applications"))
    losses.by_name[name] = {json::text(entry, "server"), json::boolean(entry, "hasConfig").value_or(false)};
  return losses;
}

Json Losses::encode() const {
  if (by_name.empty()) return nullptr;
  Json stored = {{"version", 1}, {"restore", are_restored}};
  for (const auto& [name, entry] : by_name)
    stored["applications"][name] = {{"server", entry.server}, {"hasConfig", entry.has_config}};
  return json::dump(stored);
}

std::vector<std::string> Losses::lost_to(const api::Pod& server) const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : by_name) {
    if (entry.server != server.meta.uid) names.push_back(name);
  }
  return names;
}

std::string name_applications(const std::vector<std::string>& names) {
  return fmt::format("the Serve application{} {}", names.size() == 1 ? "" : "s", text::join(names));
}

}  // namespace sparkops::judge
