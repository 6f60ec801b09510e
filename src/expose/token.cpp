#include "sparkops/expose/token.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/apply.hpp"

namespace sparkops::expose {
namespace {

std::string new_token() {
  return crypto::base64_encode(crypto::random_hex(64));
}

}  // namespace

void ensure_token(const cluster::Session& session, const api::Object& resource, const model::Login& login) {
  if (!login.generated) return;
  const api::Ref ref{api::types::secret, resource.meta.ns, login.secret};
  if (const auto existing = session.client.get(ref)) {
    if (!json::text(json::member(json::at(existing->body, "data"), login.key)).empty()) return;
    throw Error(Fault::Conflict, ref.str(),
                fmt::format("exists, and has no key \"{}\" for the login's token", login.key),
                "Rename it, or add that key.");
  }
  Json secret = api::new_manifest(ref);
  secret["metadata"]["labels"][api::keys::managed_by] = product_name;
  secret["data"][login.key] = new_token();
  api::set_owner(secret, resource.type, resource.meta);
  try {
    session.client.create(ref.type, secret);
    bookkeeping::report(session, resource, "Created", "created " + ref.brief() + " for the login");
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;  // The operator made it meanwhile.
  }
}

void require_own_token(const api::Ref& resource, const model::Login& login) {
  if (login.method != model::LoginMethod::Token)
    throw Error(Fault::Refused, resource.str(), "has no token login to rotate");
  if (login.generated) return;
  throw Error(
      Fault::Refused, resource.str(),
      "its token is your own, " + (login.secret.empty() ? "in the spec or a file" : "in secret/" + login.secret),
      fmt::format("Change it there, then run `{}`.", resource.command("rollout restart")));
}

void rotate_token(const cluster::Session& session, const api::Object& resource, const model::Login& login,
                  const std::string& server) {
  const api::Ref ref{api::types::secret, resource.meta.ns, login.secret};
  const auto secret = session.client.get(ref);
  if (!secret) throw Error(Fault::NotFound, ref.str(), "does not exist, so its token cannot be rotated");
  if (!server.empty() && secret->meta.annotation(api::keys::rotated_under) == server) return;
  session.client.patch(
      ref, kube::PatchFormat::Merge,
      {{"metadata",
        {{"resourceVersion", secret->meta.resource_version}, {"annotations", {{api::keys::rotated_under, server}}}}},
       {"data",
        {{login.key, new_token()},
         {login.key + model::retired_token_suffix, json::member(json::at(secret->body, "data"), login.key)}}}});
  bookkeeping::report(session, resource, "TokenRotated", "stored a new token in " + ref.brief());
}

void remove_token(const cluster::Session& session, const api::Object& resource, const model::Login& login) {
  const auto secret = session.client.get({api::types::secret, resource.meta.ns, login.secret});
  if (!secret || secret->meta.label(api::keys::managed_by) != product_name || !secret->meta.owned_by(resource.meta.uid))
    return;
  bookkeeping::apply_step(session, resource, model::delete_step(*secret, model::Part::Route, "no login uses it"));
}

}  // namespace sparkops::expose
