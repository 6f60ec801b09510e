#include "kinds/ray/token.hpp"

#include <ranges>

#include "sparkops/base/text.hpp"

namespace sparkops::ray {
namespace {

class TokenSearch {
 public:
  TokenSearch(model::PodAccess& access, const api::Pod& pod, const Json& container, std::string suffix)
      : access_(access), pod_(pod), container_(container), suffix_(std::move(suffix)) {}

  /// As the kubelet has it: `env` outweighs `envFrom`, and the last of either outweighs the others.
  std::optional<std::string> variable(const std::string& name) {
    for (const Json& entry : json::list(container_, "env") | std::views::reverse) {
      if (json::text(entry, "name") != name) continue;
      if (!entry.contains("valueFrom")) return json::text(entry, "value");
      if (json::text(entry, "valueFrom.fieldRef.fieldPath") == "metadata.uid") return pod_.meta.uid;
      return secret(json::text(entry, "valueFrom.secretKeyRef.name"), json::text(entry, "valueFrom.secretKeyRef.key"));
    }
    for (const Json& source : json::list(container_, "envFrom") | std::views::reverse) {
      const std::string prefix = json::text(source, "prefix");
      if (!name.starts_with(prefix)) continue;
      if (auto value = secret(json::text(source, "secretRef.name"), name.substr(prefix.size()))) return value;
    }
    return std::nullopt;
  }

  std::optional<std::string> file(const std::string& path) {
    const Json spec = pod_.spec.unpack();
    for (const Json& mount : json::list(container_, "volumeMounts")) {
      std::string folder = json::text(mount, "mountPath");
      if (!folder.ends_with('/')) folder += '/';
      if (!(path + "/").starts_with(folder)) continue;
      std::string inside = json::text(mount, "subPath");
      if (path.size() > folder.size()) inside += (inside.empty() ? "" : "/") + path.substr(folder.size());
      const Json& volume = json::named(json::member(spec, "volumes"), json::text(mount, "name"));
      if (auto value = projected(json::member(volume, "secret"), "secretName", inside)) return value;
      for (const Json& source : json::list(volume, "projected.sources")) {
        if (auto value = projected(json::member(source, "secret"), "name", inside)) return value;
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<std::string> secret(const std::string& name, const std::string& key) {
    return name.empty() ? std::nullopt : access_.secret(pod_.meta.ns, name, key + suffix_);
  }

  std::optional<std::string> projected(const Json& source, const char* name_field, const std::string& path) {
    const std::string name = json::text(source, name_field);
    for (const Json& item : json::list(source, "items")) {
      if (json::text(item, "path") == path) return secret(name, json::text(item, "key"));
    }
    return json::list(source, "items").empty() ? secret(name, path) : std::nullopt;
  }

  model::PodAccess& access_;
  const api::Pod& pod_;
  const Json& container_;
  std::string suffix_;
};

}  // namespace

std::optional<std::string> find_token(model::PodAccess& access, const api::Pod& pod, const Json& container,
                                      const std::string& key_suffix) {
  TokenSearch search(access, pod, container, key_suffix);
  if (auto token = search.variable("RAY_AUTH_TOKEN"); token && !text::trim(*token).empty()) return token;
  if (const auto path = search.variable("RAY_AUTH_TOKEN_PATH"); path && !path->empty()) return search.file(*path);
  if (const auto flag = search.variable("RAY_ENABLE_K8S_TOKEN_AUTH");
      flag && text::is_one_of(text::lower(*flag), {"true", "1"}))
    return access.account_token(pod);
  if (const auto home = search.variable("HOME")) return search.file(*home + "/.ray/auth_token");
  // The image decides the home folder. Ray's own images use /home/ray, and most others /root.
  auto token = search.file("/home/ray/.ray/auth_token");
  return token ? token : search.file("/root/.ray/auth_token");
}

}  // namespace sparkops::ray
