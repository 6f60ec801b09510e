#include "sparkops/history/history.hpp"
#include "sparkops/history/owned_secret.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::history {

History read_history(kube::Client& client, const api::Object& resource) {
  const OwnedSecret secret{resource, "history"};
  const auto [stored, unread] = kube::if_allowed([&] { return secret.get(client); });
  // A Secret with another owner belongs to a deleted resource of the same name, and is on its way out.
  if (stored && !stored->meta.owners.empty() && !stored->meta.owned_by(resource.meta.uid)) return History();
  const Json document = stored ? secret.document_in(*stored) : encode_history({});
  const std::optional<std::int64_t> version = json::integer(document, "version");
  if (!version || (version == 1 && !json::at(document, "revisions").is_array()))
    throw Error(Fault::Input, secret.ref().str(), "its key \"history\" is damaged: it is no list of revisions",
                "The Secret is left as it is. Restore it, or delete it to begin a new history.");
  History history(decode_history(document), unread);
  history.read_at = stored ? stored->meta.resource_version : "";
  return history;
}

void write_history(kube::Client& client, const api::Object& resource, const History& history) {
  Json secret = OwnedSecret{resource, "history"}.manifest(encode_history(history.revisions()));
  if (history.read_at == "") {
    client.create(api::types::secret, secret);
    return;
  }
  if (history.read_at) secret["metadata"]["resourceVersion"] = *history.read_at;
  client.apply(api::types::secret, secret, {.force = true});
}

}  // namespace sparkops::history
