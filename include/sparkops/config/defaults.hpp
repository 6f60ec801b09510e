#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/model/snapshot.hpp"

/// The ConfigMaps that hold a cluster's and a namespace's defaults.
namespace sparkops::config {

inline const std::string defaults_name = "kubectl-sparkops";
inline const std::string cluster_defaults_namespace = "kube-public";
inline const std::string defaults_version_key = "formatVersion";
inline const std::string defaults_version = "1";

/// Every key that the ConfigMaps take: those of the routes, then the settings.
std::vector<std::string> known_default_keys();
/// Throws Fault::Input for a misspelt key, a bad value, or one that the ConfigMap in `ns` may not have.
void check_default(const std::string& key, const std::string& value, const std::string& ns);

/// Adds the values of one ConfigMap to `defaults`, and what is wrong in it to `defaults.problems`.
void add_defaults(const api::Object& config_map, model::Defaults& defaults);
void note_unread(const Error& error, model::Defaults::Layer& layer);
/// The defaults that hold in a namespace. A ConfigMap that cannot be read is noted in the result, and throws nothing.
model::Defaults read_defaults(kube::Client& client, const std::string& ns);

}  // namespace sparkops::config
