#include "rollout/serve/kept_applications.hpp"

#include "sparkops/history/owned_secret.hpp"

namespace sparkops::rollout {
namespace {

model::Applications applications_in(const history::OwnedSecret& secret, const std::optional<api::Object>& stored) {
  if (!stored) return {};
  const Json kept = secret.document_in(*stored);
  if (json::integer(kept, "version") != 1)
    throw Error(Fault::Input, secret.ref().str(), "is damaged, or from a later release",
                "Upgrade the plugin, or delete the Secret.");
  model::Applications applications{.settings = json::member(kept, "settings")};
  for (const auto& [name, config] : json::fields(kept, "configs")) applications.by_name[name].config = config;
  return applications;
}

}  // namespace

model::Applications read_kept_applications(kube::Client& client, const api::Object& resource) {
  const history::OwnedSecret secret{resource, "applications"};
  return applications_in(secret, secret.get(client));
}

void keep_applications(kube::Client& client, const api::Object& resource, const judge::Losses& losses,
                       const model::Applications& present) {
  const history::OwnedSecret secret{resource, "applications"};
  const std::optional<api::Object> stored = secret.get(client);
  const model::Applications before = applications_in(secret, stored);
  Json kept = {{"version", 1}, {"settings", present.settings.is_null() ? before.settings : present.settings}};
  for (const auto& [name, entry] : losses.by_name) {
    const model::Applications& source = present.by_name.contains(name) ? present : before;
    if (entry.has_config && source.by_name.contains(name)) kept["configs"][name] = source.by_name.at(name).config;
  }
  if (kept.contains("configs")) {
    client.apply(api::types::secret, secret.manifest(kept), {.force = true});
  } else if (stored) {
    client.remove(stored->ref(), {.uid = stored->meta.uid});
  }
}

}  // namespace sparkops::rollout
