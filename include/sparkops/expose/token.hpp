#pragma once

#include "sparkops/engine/reconcile.hpp"

/// The Secret that holds a login's token.
namespace sparkops::expose {

/// Makes the Secret of a login that is ours to generate, unless it exists.
void ensure_token(const engine::Session& session, const api::Object& resource, const model::Login& login);
/// Deletes it, if we made it.
void remove_token(const engine::Session& session, const api::Object& resource, const model::Login& login);
/// A command that prints the token. Empty for one that is written in the spec.
std::string token_command(const std::string& ns, const model::Login& login);

}  // namespace sparkops::expose
