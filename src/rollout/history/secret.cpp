#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/rollout/history.hpp"

namespace sparkops::rollout {
namespace {

constexpr const char* history_type = "kubectl-sparkops/history";
constexpr const char* history_key = "history";

api::Ref secret_of(const api::Object& resource) {
  return {api::types::secret, resource.meta.ns, bookkeeping::bookkeeping_name(resource.ref()) + "-history"};
}

}  // namespace

History read_history(kube::Client& client, const api::Object& resource) {
  const api::Ref secret = secret_of(resource);
  const auto [stored, unread] = kube::if_allowed([&] { return client.get(secret); });
  History found({}, unread);
  found.read_at = stored ? stored->meta.resource_version : "";
  if (!stored) return found;
  if (json::text(stored->body, "type") != history_type)
    throw Error(Fault::Conflict, secret.str(), "exists, and is not a history of ours",
                "Rename it; it is never taken over.");
  // One with another owner is a deleted namesake's, on its way out.
  if (!stored->meta.owners.empty() && !stored->meta.owned_by(resource.meta.uid)) return History();
  const Json history =
      json::parse_or_null(crypto::base64_decode(json::text(json::at(stored->body, "data"), history_key)).value_or(""));
  if (!json::integer(history, "version") ||
      (json::integer(history, "version") == 1 && !json::at(history, "revisions").is_array()))
    throw Error(Fault::Input, secret.str(),
                fmt::format("its key \"{}\" is damaged: it is no list of revisions", history_key),
                "The Secret is left as it is. Restore it, or delete it to begin a new history.");
  History decoded(decode_history(history));
  decoded.read_at = found.read_at;
  return decoded;
}

void write_history(kube::Client& client, const api::Object& resource, const History& history) {
  Json secret = api::new_manifest(secret_of(resource));
  secret["metadata"]["labels"][api::keys::managed_by] = product_name;
  secret["type"] = history_type;
  secret["data"][history_key] = crypto::base64_encode(json::dump(encode_history(history.revisions())));
  api::set_owner(secret, resource.type, resource.meta);
  if (history.read_at == "") {
    client.create(api::types::secret, secret);
    return;
  }
  if (history.read_at) secret["metadata"]["resourceVersion"] = *history.read_at;
  client.apply(api::types::secret, secret, {.force = true});
}

}  // namespace sparkops::rollout
