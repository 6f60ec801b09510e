#include "sparkops/history/owned_secret.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"

namespace sparkops::history {

api::Ref OwnedSecret::ref() const {
  return {api::types::secret, resource.meta.ns, bookkeeping::bookkeeping_name(resource.ref()) + "-" + key};
}

std::optional<api::Object> OwnedSecret::get(kube::Client& client) const {
  std::optional<api::Object> secret = client.get(ref());
  if (secret && json::text(secret->body, "type") != api::keys::prefix + key)
    throw Error(Fault::Conflict, ref().str(), "exists, and is not ours", "Rename it; it is never taken over.");
  return secret;
}

Json OwnedSecret::document_in(const api::Object& secret) const {
  return json::parse_or_null(crypto::base64_decode(json::text(secret.body, "data." + key)).value_or(""));
}

Json OwnedSecret::manifest(const Json& document) const {
  Json secret = api::new_manifest(ref());
  secret["metadata"]["labels"][api::keys::managed_by] = product_name;
  secret["type"] = api::keys::prefix + key;
  secret["data"][key] = crypto::base64_encode(json::dump(document));
  api::set_owner(secret, resource.type, resource.meta);
  return secret;
}

bool is_denial(const Error& error) {
  return error.fault() == Fault::Forbidden || error.fault() == Fault::Rejected || error.fault() == Fault::OverQuota;
}

}  // namespace sparkops::history
