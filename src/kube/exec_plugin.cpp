#include <algorithm>
#include <filesystem>

#include "kube/credentials.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/platform/process.hpp"
#include "sparkops/platform/terminal.hpp"

namespace sparkops::kube {
namespace {

[[noreturn]] void fail_login(const ExecEntry& exec, const std::string& cause, const std::string& hint = {}) {
  throw Error(Fault::Unreachable, "", fmt::format("cannot log in: the credential plugin {} {}", exec.command, cause),
              hint);
}

std::filesystem::path located_program(const std::string& command) {
  return platform::find_program(command).value_or(std::filesystem::path(command).lexically_normal());
}

void check_kuberc_policy(const ExecEntry& exec) {
  std::string path = system::variable("KUBERC");
  if (path.empty()) path = (platform::home_folder() / ".kube" / "kuberc").string();
  std::error_code error;
  if (path == "off" || system::variable("KUBECTL_KUBERC") == "false" || !std::filesystem::exists(path, error)) return;
  const Json preferences = manifest::parse_value(system::read_file(path), path);
  const std::string policy = json::text(preferences, "credentialPluginPolicy");
  const bool listed = std::ranges::any_of(json::list(preferences, "credentialPluginAllowlist"), [&](const Json& entry) {
    return located_program(json::text(entry, entry.contains("command") ? "command" : "name")) ==
           located_program(exec.command);
  });
  if (policy.empty() || policy == "AllowAll" || (policy == "Allowlist" && listed)) return;
  fail_login(exec, "is not allowed by credentialPluginPolicy in " + path);
}

Json cluster_info(const ClusterEntry& cluster) {
  Json info = {{"server", cluster.server}, {"config", cluster.exec_config}};
  if (!cluster.tls_server_name.empty()) info["tls-server-name"] = cluster.tls_server_name;
  if (cluster.insecure) info["insecure-skip-tls-verify"] = true;
  if (cluster.authority.given()) info["certificate-authority-data"] = crypto::base64_encode(cluster.authority.data);
  if (!cluster.proxy_url.empty()) info["proxy-url"] = cluster.proxy_url;
  if (cluster.disable_compression) info["disable-compression"] = true;
  return info;
}

Credential decode_reply(const ExecEntry& exec, const std::string& output) {
  Json reply;
  try {
    reply = manifest::parse_value(output, exec.command);
  } catch (const Error&) {
    fail_login(exec, "printed something that is not an ExecCredential");
  }
  if (json::text(reply, "apiVersion") != exec.api_version)
    fail_login(exec, "did not answer with an ExecCredential of " + exec.api_version);
  const std::string token = json::text(reply, "status.token");
  Credential credential{.authorization = token.empty() ? "" : "Bearer " + token,
                        .certificate = json::text(reply, "status.clientCertificateData"),
                        .key = json::text(reply, "status.clientKeyData"),
                        .expires = parse_time(json::text(reply, "status.expirationTimestamp"))};
  if (credential.certificate.empty() != credential.key.empty())
    fail_login(exec, "gave a certificate or a key, and not both");
  if (token.empty() && credential.key.empty()) fail_login(exec, "gave neither a token nor a certificate");
  // A credential that is expired on arrival is still used for the requests that are waiting for it.
  if (credential.expires) credential.expires = std::max(*credential.expires, now() + std::chrono::seconds(1));
  return credential;
}

}  // namespace

Credential run_exec_plugin(const ExecEntry& exec, const ClusterEntry& cluster) {
  check_kuberc_policy(exec);
  const bool interactive = exec.interactive_mode != "Never" && platform::is_terminal(stdin);
  if (exec.interactive_mode == "Always" && !interactive)
    fail_login(exec, "needs a terminal, and standard input is not one");

  Json info = {{"kind", "ExecCredential"}, {"apiVersion", exec.api_version}, {"spec", {{"interactive", interactive}}}};
  if (exec.provide_cluster_info) info["spec"]["cluster"] = cluster_info(cluster);
  system::Program program{.words = exec.args, .variables = exec.env, .reads_input = interactive};
  program.words.insert(program.words.begin(), exec.command);
  program.variables["KUBERNETES_EXEC_INFO"] = json::dump(info);

  const auto result = system::run(program);
  if (!result)
    fail_login(exec, "was not found", exec.install_hint.empty() ? "Install it, or put it on PATH." : exec.install_hint);
  if (result->status != 0)
    fail_login(exec, fmt::format("failed with exit code {}", result->status),
               "Your login may have expired: log in to the cluster's provider again.");
  return decode_reply(exec, result->output);
}

}  // namespace sparkops::kube
