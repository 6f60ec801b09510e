#include "rollout/kept_applications.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"

namespace sparkops::rollout {
namespace {

constexpr const char* applications_type = "kubectl-sparkops/applications";

api::Ref applications_secret_of(const api::Object& resource) {
  return {api::types::secret, resource.meta.ns, bookkeeping::bookkeeping_name(resource.ref()) + "-applications"};
}

std::optional<api::Object> get_applications_secret(kube::Client& client, const api::Object& resource) {
  std::optional<api::Object> secret = client.get(applications_secret_of(resource));
  if (secret && json::text(secret->body, "type") != applications_type)
    throw Error(Fault::Refused, secret->ref().str(), "exists, and is not ours", "Rename it; it is never taken over.");
  return secret;
}

model::Applications applications_in(const std::optional<api::Object>& secret) {
  if (!secret) return {};
  const Json kept =
      json::parse_or_null(crypto::base64_decode(json::text(secret->body, "data.applications")).value_or(""));
  if (json::integer(kept, "version") != 1)
    throw Error(Fault::Input, secret->ref().str(), "is damaged, or from a later release",
                "Upgrade the plugin, or delete the Secret.");
  model::Applications applications{.settings = json::member(kept, "settings")};
  for (const auto& [name, config] : json::fields(kept, "configs")) applications.by_name[name].config = config;
  return applications;
}

}  // namespace

model::Applications read_kept_applications(kube::Client& client, const api::Object& resource) {
  return applications_in(get_applications_secret(client, resource));
}

void keep_applications(kube::Client& client, const api::Object& resource, const judge::Losses& losses,
                       const model::Applications& present) {
  const std::optional<api::Object> stored = get_applications_secret(client, resource);
  const model::Applications before = applications_in(stored);
  Json kept = {{"version", 1}, {"settings", present.settings.is_null() ? before.settings : present.settings}};
  for (const auto& [name, entry] : losses.by_name) {
    const model::Applications& source = present.by_name.contains(name) ? present : before;
    if (entry.has_config && source.by_name.contains(name)) kept["configs"][name] = source.by_name.at(name).config;
  }
  if (!kept.contains("configs")) {
    if (stored) client.remove(stored->ref(), {.uid = stored->meta.uid});
    return;
  }
  Json secret = api::new_manifest(applications_secret_of(resource));
  secret["metadata"]["labels"][api::keys::managed_by] = product_name;
  secret["type"] = applications_type;
  secret["data"]["applications"] = crypto::base64_encode(json::dump(kept));
  api::set_owner(secret, resource.type, resource.meta);
  client.apply(api::types::secret, secret, {.force = true});
}

}  // namespace sparkops::rollout
