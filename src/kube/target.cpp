#include "kube/target.hpp"

#include <filesystem>

#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::kube {
namespace {

const std::string account_folder = "/var/run/secrets/kubernetes.io/serviceaccount/";

[[noreturn]] void refuse_config(const std::string& cause, const std::string& hint = {}) {
  throw Error(Fault::Input, "kubeconfig", cause, hint);
}

bool file_exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

bool runs_in_pod() {
  return !system::variable("KUBERNETES_SERVICE_HOST").empty() && !system::variable("KUBERNETES_SERVICE_PORT").empty() &&
         file_exists(account_folder + "token");
}

void prefer(std::string& setting, const std::string& flag) {
  if (!flag.empty()) setting = flag;
}

template <typename Entry>
Entry entry_named(const std::map<std::string, Entry>& entries, const std::string& name, const std::string& noun,
                  bool required) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  if (!required) return {};
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(entry.first);
  refuse_config(fmt::format("there is no {} \"{}\"{}", noun, name, text::suggestion(name, names)),
                fmt::format("`kubectl config get-{}s` lists them.", noun));
}

void lay_flags_over(ClusterEntry& cluster, const ConnectionFlags& flags) {
  prefer(cluster.server, flags.server);
  if (flags.insecure_skip_tls_verify.value_or(false) || !flags.certificate_authority.empty()) {
    cluster.insecure = flags.insecure_skip_tls_verify.value_or(false);
    cluster.authority = {.file = flags.certificate_authority};
  }
  if (!flags.server.empty() || !flags.tls_server_name.empty()) cluster.tls_server_name = flags.tls_server_name;
  if (flags.disable_compression) cluster.disable_compression = true;
}

void lay_flags_over(UserEntry& user, const ConnectionFlags& flags) {
  prefer(user.token, flags.token);
  prefer(user.certificate.file, flags.client_certificate);
  prefer(user.key.file, flags.client_key);
  prefer(user.as.user, flags.as);
  prefer(user.as.uid, flags.as_uid);
  if (!flags.as_groups.empty()) user.as.groups = flags.as_groups;
  if (!flags.as_user_extras.empty()) user.as.extras.clear();
  for (const std::string& extra : flags.as_user_extras) {
    const auto [key, value] = text::cut(extra, '=');
    user.as.extras[key].push_back(value);
  }
}

void use_service_account(Target& target) {
  const std::string host = system::variable("KUBERNETES_SERVICE_HOST");
  target.cluster.server = fmt::format("https://{}:{}", text::contains(host, ":") ? "[" + host + "]" : host,
                                      system::variable("KUBERNETES_SERVICE_PORT"));
  if (!target.cluster.authority.given() && !target.cluster.insecure)
    target.cluster.authority.file = account_folder + "ca.crt";
  if (target.user.token.empty()) target.user.token_file = account_folder + "token";
}

std::string default_namespace() {
  if (!runs_in_pod()) return "default";
  std::string ns = system::variable("POD_NAMESPACE");
  if (ns.empty() && file_exists(account_folder + "namespace"))
    ns = text::trim(system::read_file(account_folder + "namespace"));
  return ns.empty() ? "default" : ns;
}

void read_material(Material& material, std::string_view key) {
  if (material.file.empty()) return;
  if (!material.data.empty()) refuse_config(fmt::format("both {0} and {0}-data are given", key), "Keep one of them.");
  material.data = system::read_file(material.file);
}

void check_exec(ExecEntry& exec) {
  const bool is_beta = exec.api_version == "client.authentication.k8s.io/v1beta1";
  if (exec.command.empty()) refuse_config("exec has no command");
  if (!is_beta && exec.api_version != "client.authentication.k8s.io/v1") {
    refuse_config("exec.apiVersion must be client.authentication.k8s.io/v1 or v1beta1",
                  "Update the program that wrote this kubeconfig, and run it again.");
  }
  if (is_beta && exec.interactive_mode.empty()) exec.interactive_mode = "IfAvailable";
  if (!text::is_one_of(exec.interactive_mode, {"Never", "IfAvailable", "Always"}))
    refuse_config("exec.interactiveMode must be Never, IfAvailable or Always");
  if (exec.env.contains("")) refuse_config("a variable in exec.env has no name");
}

void check_user(UserEntry& user) {
  if (user.certificate.given()) {
    if (!user.key.given()) refuse_config("the client certificate has no key", "Add client-key or client-key-data.");
    read_material(user.certificate, "client-certificate");
    read_material(user.key, "client-key");
  }
  if (!user.token.empty() && !(user.username + user.password).empty())
    refuse_config("the user has both a token and a password", "Keep one of them.");
  if (user.exec && !user.provider.empty())
    refuse_config("the user has both exec and auth-provider", "Keep one of them.");
  if (user.exec) check_exec(*user.exec);
  if (user.as.user.empty() && !(user.as.uid.empty() && user.as.groups.empty() && user.as.extras.empty())) {
    refuse_config("groups, a uid or extras are to be impersonated, and no user", "Add --as.");
  }
}

Url server_url(const ClusterEntry& cluster) {
  // kubectl takes a server with no scheme for plain HTTP, whatever certificates the kubeconfig has.
  const auto url = Url::parse(text::contains(cluster.server, "://") ? cluster.server : "http://" + cluster.server);
  if (!url || !text::is_one_of(url->scheme, {"http", "https"}))
    refuse_config(fmt::format("the server \"{}\" is not a URL", cluster.server));
  return *url;
}

}  // namespace

Target resolve_target(const Kubeconfig& config, const ConnectionFlags& flags) {
  Target target{.context = flags.context.empty() ? config.current_context : flags.context};
  ContextEntry context = entry_named(config.contexts, target.context, "context", !target.context.empty());
  prefer(context.cluster, flags.cluster);
  prefer(context.user, flags.user);
  prefer(context.ns, flags.ns);
  target.ns = context.ns.empty() ? default_namespace() : context.ns;
  target.cluster = entry_named(config.clusters, context.cluster, "cluster", !flags.cluster.empty());
  target.user = entry_named(config.users, context.user, "user", !flags.user.empty());
  lay_flags_over(target.cluster, flags);
  lay_flags_over(target.user, flags);

  if (target.cluster.server.empty() && runs_in_pod()) use_service_account(target);
  if (target.cluster.server.empty()) {
    refuse_config("no cluster is configured",
                  "Set KUBECONFIG, pass --kubeconfig, or choose a context with `kubectl config use-context`.");
  }
  if (target.cluster.authority.given() && target.cluster.insecure) {
    refuse_config("the cluster has both a certificate authority and insecure-skip-tls-verify", "Keep one of them.");
  }
  if (!target.cluster.proxy_url.empty() &&
      !text::starts_with_any(target.cluster.proxy_url, {"http://", "https://", "socks5://"})) {
    refuse_config("proxy-url must start with http://, https:// or socks5://");
  }
  target.url = server_url(target.cluster);
  read_material(target.cluster.authority, "certificate-authority");
  check_user(target.user);
  // Credentials never travel in the clear.
  if (target.url.scheme == "http") target.user = {.as = target.user.as};

  const auto timeout = parse_duration(flags.request_timeout.empty() ? "0" : flags.request_timeout);
  if (!timeout) throw Error(Fault::Usage, "--request-timeout", "must be a duration such as 30s or 2m");
  target.timeout = *timeout;
  return target;
}

}  // namespace sparkops::kube
