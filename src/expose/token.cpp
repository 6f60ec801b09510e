#include "sparkops/expose/token.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/engine/apply.hpp"

namespace sparkops::expose {

void ensure_token(const engine::Session& session, const api::Object& resource, const model::Login& login) {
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
  secret["data"][login.key] = crypto::base64_encode(crypto::random_hex(64));
  api::set_owner(secret, resource.type, resource.meta);
  try {
    session.client.create(ref.type, secret);
    engine::report(session, resource, "Created", "created " + ref.brief() + " for the login");
  } catch (const Error& error) {
    if (error.fault() != Fault::Conflict) throw;  // The operator made it meanwhile.
  }
}

void remove_token(const engine::Session& session, const api::Object& resource, const model::Login& login) {
  const auto secret = session.client.get({api::types::secret, resource.meta.ns, login.secret});
  if (!secret || secret->meta.label(api::keys::managed_by) != product_name || !secret->meta.owned_by(resource.meta.uid))
    return;
  engine::apply_step(session, resource, model::delete_step(*secret, model::Part::Route, "no login uses it"));
}

std::string token_command(const std::string& ns, const model::Login& login) {
  if (login.secret.empty()) return {};
  const std::string path = fmt::format("jsonpath={{.data.{}}}", text::replace_all(login.key, ".", "\\."));
  return fmt::format("kubectl get secret {} -n {} -o {} | base64 -d", text::shell_quote(login.secret), ns,
                     text::shell_quote(path));
}

}  // namespace sparkops::expose
