#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/judge/reconcile.hpp"

/// The Secret that holds a login's token.
namespace sparkops::expose {

/// Makes the Secret of a login that is ours to generate, unless it exists.
void ensure_token(const cluster::Session& session, const api::Object& resource, const model::Login& login);
/// Throws Fault::Refused unless the login has a token that is ours to replace.
void require_own_token(const api::Ref& resource, const model::Login& login);
/// Stores a new token, unless that was already done while the pod with the uid `server` ran. The old token is kept
/// beside it, so that the drain can still ask that server about its work.
void rotate_token(const cluster::Session& session, const api::Object& resource, const model::Login& login,
                  const std::string& server);
/// Deletes the token's Secret, if we made it.
void remove_token(const cluster::Session& session, const api::Object& resource, const model::Login& login);
}  // namespace sparkops::expose
