#include "sparkops/kube/connect.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "kube/credentials.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::kube {
namespace {

Headers impersonation_headers(const Impersonation& as) {
  Headers headers;
  if (!as.user.empty()) headers.emplace_back("Impersonate-User", as.user);
  if (!as.uid.empty()) headers.emplace_back("Impersonate-Uid", as.uid);
  for (const std::string& group : as.groups) headers.emplace_back("Impersonate-Group", group);
  for (const auto& [key, values] : as.extras) {
    for (const std::string& value : values) headers.emplace_back("Impersonate-Extra-" + text::url_encode(key), value);
  }
  return headers;
}

Error unreachable(const std::string& server, const HttpResult& result) {
  const auto error = [&](const std::string& cause, const std::string& hint) {
    return Error(Fault::Unreachable, server, cause + " (" + result.detail + ")", hint);
  };
  switch (result.failure) {
    case HttpFailure::Cancelled:
      return {Fault::Interrupted, "", "interrupted"};
    case HttpFailure::TooLarge:
      return {Fault::TooLarge, "", result.detail};
    case HttpFailure::Dns:
      return error("the API server's name does not resolve", "Check your VPN, and the server in the kubeconfig.");
    case HttpFailure::Proxy:
      return error("the proxy does not lead to the API server",
                   "Check proxy-url in the kubeconfig, HTTPS_PROXY and NO_PROXY.");
    case HttpFailure::UntrustedCertificate:
      return error("the API server's certificate is not signed by the expected authority",
                   "Check certificate-authority in the kubeconfig, or fetch the kubeconfig again.");
    case HttpFailure::WrongCertificate:
      return error("the API server's certificate is not valid for it",
                   "Check server and tls-server-name in the kubeconfig, and this machine's clock.");
    case HttpFailure::Handshake:
      return error("the TLS handshake with the API server failed",
                   "Check the certificates in the kubeconfig, and that the server speaks https.");
    case HttpFailure::Timeout:
      return error("the API server did not answer in time", "Raise --request-timeout, or try again.");
    case HttpFailure::Broken:
      return {Fault::Unavailable, server, "the connection to the API server broke (" + result.detail + ")",
              "Run the command again."};
    default:
      return error("cannot reach the API server",
                   "Check that the cluster is up, and that this is the context you meant.");
  }
}

class ServerTransport final : public Transport {
 public:
  ServerTransport(Target target, bool verbose) : target_(std::move(target)), credentials_(target_, http_) {
    const Url& url = target_.url;
    const ClusterEntry& cluster = target_.cluster;
    dial_ = {.origin = url.scheme + "://" + url.authority,
             .proxy = cluster.proxy_url.empty() ? proxy_from_environment(url) : cluster.proxy_url,
             .tls = {.authorities = cluster.authority.data, .insecure = cluster.insecure},
             .compress = !cluster.disable_compression};
    headers_ = impersonation_headers(target_.user.as);
    if (!cluster.tls_server_name.empty() && url.scheme == "https") {
      dial_.origin = fmt::format("https://{}:{}", cluster.tls_server_name, url.port);
      dial_.address = fmt::format("{}:{}", url.host, url.port);
      headers_.emplace_back("Host", url.authority);
    }
    log_.set_pattern("%T.%e %v");
    log_.set_level(verbose ? spdlog::level::debug : spdlog::level::off);
  }

  Response send(const Request& given) override {
    interrupt::check();
    if (given.tunnel) return send_to_pod(given);
    const Credential credential = credentials_.current();
    Dial dial = dial_;
    dial.tls.certificate = credential.certificate;
    dial.tls.key = credential.key;
    const Request request = completed(given, credential);

    const Stopwatch stopwatch;
    HttpResult result = http_.send(dial, request);
    log_.debug("{} {} {} in {} ms", request.method, text::printable(request.path),
               result.failure == HttpFailure::None ? std::to_string(result.response.status) : result.detail,
               stopwatch.elapsed().count());
    if (result.failure != HttpFailure::None)
      throw unreachable(target_.url.scheme + "://" + target_.url.authority, result);
    if (result.response.status == 401) credentials_.forget();
    return std::move(result.response);
  }

 private:
  Response send_to_pod(Request request) {
    set_limits(request);
    const Dial dial{.origin = request.is_tls ? "https://127.0.0.1" : "http://127.0.0.1",
                    .tls = {.insecure = true},
                    .http2_only = request.is_grpc};
    HttpResult result = http_.send(dial, request);
    log_.debug("{} {} in a tunnel: {}", request.method, text::printable(request.path),
               result.failure == HttpFailure::None ? std::to_string(result.response.status) : result.detail);
    if (result.failure == HttpFailure::Cancelled) throw Error(Fault::Interrupted, "", "interrupted");
    if (result.failure == HttpFailure::TooLarge) throw Error(Fault::TooLarge, "", result.detail);
    if (result.failure != HttpFailure::None)
      throw Error(Fault::Unavailable, "", "the pod did not answer (" + result.detail + ")");
    return std::move(result.response);
  }

  void set_limits(Request& request) const {
    request.timeout = std::max(request.timeout, target_.timeout);
    if (request.at_most > Duration::zero()) request.timeout = std::min(request.timeout, request.at_most);
    // Ctrl-C cancels reads and calls to pods. A write to the API server is finished, so that we can report its outcome.
    if (!request.cancelled && (request.method == "GET" || request.tunnel) && !interrupt::shielded())
      request.cancelled = interrupt::requested;
  }

  [[nodiscard]] Request completed(Request request, const Credential& credential) const {
    // Above the API server's own limit of a minute, so it only ends a connection that has gone silent.
    constexpr Duration longest_request = std::chrono::seconds(90);
    request.path = target_.url.path + request.path;
    request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
    if (!credential.authorization.empty()) request.headers.emplace_back("Authorization", credential.authorization);
    if (request.timeout == Duration::zero()) {
      const bool limited = target_.timeout > Duration::zero();
      request.timeout = limited ? target_.timeout : longest_request;
      if (limited)
        request.path +=
            fmt::format("{}timeout={}ms", text::contains(request.path, "?") ? '&' : '?', target_.timeout.count());
    }
    set_limits(request);
    return request;
  }

  Target target_;
  Http http_;
  Credentials credentials_;
  Dial dial_;
  Headers headers_;
  spdlog::logger log_{"requests", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
};

}  // namespace

Connection connect(const ConnectionFlags& flags, const Console& console) {
  Target target = resolve_target(load_kubeconfig(flags.kubeconfig), flags);
  if (!api::is_dns_label(target.ns))
    throw Error(Fault::Usage, "", fmt::format("\"{}\" is not the name of a namespace", target.ns));
  Connection connection{.server = target.url.scheme + "://" + target.url.authority + target.url.path,
                        .context = target.context,
                        .ns = target.ns};
  connection.client =
      std::make_unique<Client>(std::make_unique<ServerTransport>(std::move(target), flags.verbosity > 0),
                               [console](const std::string& warning) { console.warning(warning); });
  return connection;
}

std::vector<std::string> context_names(const ConnectionFlags& flags) {
  std::vector<std::string> names;
  for (const auto& [name, context] : load_kubeconfig(flags.kubeconfig).contexts) names.push_back(name);
  return names;
}

}  // namespace sparkops::kube
