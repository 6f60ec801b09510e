#pragma once

#include "sparkops/api/object.hpp"

/// A paused Service sends its calls to a port on which nothing listens. Every controller then answers 502 or 503, and
/// gRPC clients call again. A Service with no pods would not do, because Traefik answers that with a final 404.
namespace sparkops::model {

/// Whether a rollout of the resource with that uid has paused the Service.
bool is_paused_for(const api::Object& service, const std::string& resource_uid);

/// Both are merge patches, which fail if the Service has changed since it was read.
Json patch_to_pause(const api::Object& service, const std::string& resource_uid);
/// A port that someone else has changed meanwhile stays as it is.
Json patch_to_resume(const api::Object& service);

}  // namespace sparkops::model
