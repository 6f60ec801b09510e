#include "kube/kubeconfig.hpp"

#include <filesystem>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/platform/host.hpp"

namespace sparkops::kube {
namespace {

/// One map in a kubeconfig. As in kubectl, an unknown key passes and a value of the wrong type does not.
class Section {
 public:
  Section(const manifest::Document& document, const Json& value, std::string path)
      : document_(&document), value_(&value), path_(std::move(path)) {
    if (!value.is_null() && !value.is_object()) fail("", "must be a map");
  }

  [[nodiscard]] bool present() const { return value_->is_object(); }
  [[nodiscard]] const Json& value() const { return *value_; }
  [[nodiscard]] Section section(const std::string& key) const {
    return {*document_, json::member(*value_, key), json::child_path(path_, key)};
  }
  [[nodiscard]] std::string text(const std::string& key) const {
    return json::text(typed(key, Json::value_t::string, "a string"));
  }
  [[nodiscard]] bool flag(const std::string& key) const {
    return json::boolean(typed(key, Json::value_t::boolean, "true or false")).value_or(false);
  }

  [[nodiscard]] std::vector<std::string> strings(const std::string& key) const {
    const Json& items = typed(key, Json::value_t::array, "a list");
    std::vector<std::string> found = json::strings(items);
    if (found.size() != items.size()) fail(key, "must be a list of strings; quote its numbers");
    return found;
  }

  [[nodiscard]] std::vector<Section> sections(const std::string& key) const {
    std::vector<Section> found;
    for (const Json& item : json::list(typed(key, Json::value_t::array, "a list"))) {
      found.emplace_back(*document_, item, fmt::format("{}[{}]", json::child_path(path_, key), found.size()));
    }
    return found;
  }

  [[nodiscard]] std::string file(const std::string& key) const {
    const std::string name = text(key);
    return name.empty() ? name : (std::filesystem::absolute(document_->source).parent_path() / name).string();
  }

  [[nodiscard]] Material material(const std::string& key) const {
    auto data = crypto::base64_decode(text(key + "-data"));
    if (!data) fail(key + "-data", "is not base64");
    return {file(key), std::move(*data)};
  }

  [[noreturn]] void fail(const std::string& key, const std::string& cause) const {
    const std::string path = key.empty() ? path_ : json::child_path(path_, key);
    throw Error(Fault::Input, document_->locate(path), (path.empty() ? "a kubeconfig" : path) + " " + cause);
  }

 private:
  [[nodiscard]] const Json& typed(const std::string& key, Json::value_t type, const std::string& name) const {
    const Json& found = json::member(*value_, key);
    if (!found.is_null() && found.type() != type) fail(key, "must be " + name);
    return found;
  }

  const manifest::Document* document_;
  const Json* value_;
  std::string path_;
};

ClusterEntry decode_cluster(const Section& cluster) {
  return {.server = cluster.text("server"),
          .authority = cluster.material("certificate-authority"),
          .insecure = cluster.flag("insecure-skip-tls-verify"),
          .tls_server_name = cluster.text("tls-server-name"),
          .proxy_url = cluster.text("proxy-url"),
          .disable_compression = cluster.flag("disable-compression"),
          .exec_config = json::at(
              json::named(json::at(cluster.value(), "extensions"), "client.authentication.k8s.io/exec"), "extension")};
}

ExecEntry decode_exec(const Section& exec) {
  const bool is_path = std::filesystem::path(exec.text("command")).has_parent_path();
  ExecEntry entry{.api_version = exec.text("apiVersion"),
                  .command = is_path ? exec.file("command") : exec.text("command"),
                  .args = exec.strings("args"),
                  .install_hint = exec.text("installHint"),
                  .interactive_mode = exec.text("interactiveMode"),
                  .provide_cluster_info = exec.flag("provideClusterInfo")};
  for (const Section& variable : exec.sections("env")) entry.env[variable.text("name")] = variable.text("value");
  return entry;
}

UserEntry decode_user(const Section& user) {
  UserEntry entry{.certificate = user.material("client-certificate"),
                  .key = user.material("client-key"),
                  .token = user.text("token"),
                  .token_file = user.file("tokenFile"),
                  .username = user.text("username"),
                  .password = user.text("password"),
                  .as = {.user = user.text("as"), .uid = user.text("as-uid"), .groups = user.strings("as-groups")},
                  .provider = user.section("auth-provider").text("name"),
                  .provider_config = json::string_map(user.value(), "auth-provider.config")};
  const Section extras = user.section("as-user-extra");
  for (const auto& [key, values] : json::fields(extras.value())) entry.as.extras[key] = extras.strings(key);
  if (user.section("exec").present()) entry.exec = decode_exec(user.section("exec"));
  return entry;
}

ContextEntry decode_context(const Section& context) {
  return {context.text("cluster"), context.text("user"), context.text("namespace")};
}

template <typename Entry>
std::map<std::string, Entry> decode_entries(const Section& top, const std::string& noun,
                                            Entry (*decode)(const Section&)) {
  std::map<std::string, Entry> entries;
  for (const Section& item : top.sections(noun + "s")) {
    if (!entries.emplace(item.text("name"), decode(item.section(noun))).second)
      item.fail("name", "is the name of an earlier " + noun);
  }
  return entries;
}

}  // namespace

Kubeconfig parse_kubeconfig(std::string_view bytes, const std::string& path) {
  const std::vector<manifest::Document> documents = manifest::parse(bytes, path);
  if (documents.empty()) return {};
  const Section top(documents.front(), documents.front().value, "");
  if (!text::is_one_of(top.text("kind"), {"", "Config"})) top.fail("kind", "must be Config in a kubeconfig");
  if (!text::is_one_of(top.text("apiVersion"), {"", "v1"})) top.fail("apiVersion", "must be v1 in a kubeconfig");
  Kubeconfig config{.current_context = top.text("current-context"),
                    .clusters = decode_entries(top, "cluster", decode_cluster),
                    .users = decode_entries(top, "user", decode_user),
                    .contexts = decode_entries(top, "context", decode_context)};
  for (auto& [name, user] : config.users) {
    user.name = name;
    user.source = path;
  }
  return config;
}

Kubeconfig load_kubeconfig(const std::string& explicit_path) {
  if (!explicit_path.empty()) return parse_kubeconfig(system::read_file(explicit_path), explicit_path);
  std::vector<std::string> paths = text::split(system::variable("KUBECONFIG"), platform::list_separator());
  if (paths.empty()) paths.push_back((platform::home_folder() / ".kube" / "config").string());

  Kubeconfig merged;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!std::filesystem::exists(path, error)) continue;
    Kubeconfig next = parse_kubeconfig(system::read_file(path), path);
    if (merged.current_context.empty()) merged.current_context = next.current_context;
    merged.clusters.merge(next.clusters);
    merged.users.merge(next.users);
    merged.contexts.merge(next.contexts);
  }
  return merged;
}

}  // namespace sparkops::kube
