#include "expose/call.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::expose {
namespace {

using Is = Answer::Kind;
using model::EndpointName;
using protobuf::bytes_field;

// Field numbers of Spark's ReleaseSessionRequest and UserContext, and of Ray's ClusterInfoRequest.
constexpr unsigned session_id = 1;
constexpr unsigned user_context = 2;
constexpr unsigned user_id = 1;
constexpr unsigned cluster_info_type = 1;
constexpr int cluster_info_ping = 6;

kube::Request grpc_request(std::string method, const std::optional<std::string>& message) {
  return {.method = "POST",
          .path = std::move(method),
          .headers = {{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
          .body = message ? protobuf::framed(*message) : ""};
}

/// Whether the server itself asks for its token. Spark and Ray both say "authentication token", and no known gateway
/// does.
bool asks_for_own_token(const route::Address& address, const std::string& words) {
  return address.login.method == model::LoginMethod::Token &&
         text::contains(text::replace_all(words, "%20", " "), "authentication token");
}

/// The path of a Location header.
std::string path_in(const std::string& location) {
  const auto url = kube::Url::parse(location);
  return url ? url->path : text::cut(location, '?').first;
}

/// Classifies an answer that does not come from the server: a login, a redirect, or something wrong.
Answer judge_stranger(const route::Address& address, const kube::Response& response, std::string detail) {
  if (response.status == 401 || response.status == 403) return {Is::Gate, std::move(detail)};
  if (response.status < 301 || response.status > 308) return {Is::Wrong, std::move(detail)};
  const std::string location = text::cut(response.header("location"), '?').first;
  const auto url = kube::Url::parse(location);
  const bool stays_on_host = !url || address.host.empty() || text::lower(url->host) == address.host;
  if (url && stays_on_host && !address.tls && url->scheme == "https") return {Is::ToHttps, "", url->port};
  const bool is_login = !stays_on_host || text::contains_any(path_in(location), {"auth", "login", "sign"});
  return {is_login ? Is::Gate : Is::Wrong, detail + " to " + location};
}

Answer judge_grpc(const route::Address& address, const kube::Response& response) {
  const std::string status = response.header("grpc-status");
  const std::string message = response.header("grpc-message");
  const bool has_reply = response.status == 200 && response.header("content-type").starts_with("application/grpc") &&
                         !response.body.empty();
  if (status == "16" && asks_for_own_token(address, message)) return {Is::Server, "it asks for the token"};
  if (status == "0" || (status.empty() && has_reply)) {
    return {
        address.login.method == model::LoginMethod::None ? Is::Server : Is::WronglyOpen,
        address.endpoint == EndpointName::Connect ? "a Connect call was answered" : "a Ray Client ping was answered"};
  }
  if (status.empty()) return judge_stranger(address, response, fmt::format("HTTP {} for a gRPC call", response.status));
  const bool is_denied = status == "16" || status == "7";
  return {is_denied ? Is::Gate : Is::Wrong, fmt::format("gRPC status {} {}", status, message)};
}

/// A page's title, or else its first line.
std::string gist_of(const std::string& body) {
  const std::size_t title = body.find("<title>");
  return title == std::string::npos ? text::cut(text::trim(body), '\n').first
                                    : body.substr(title, body.find("</title>", title) - title);
}

}  // namespace

kube::Request request_for(const route::Address& address) {
  kube::Request request{.path = address.path + (address.endpoint == EndpointName::Dashboard
                                                    ? "/api/version"
                                                    : route::traits_of(address.endpoint).health_path)};
  if (address.endpoint == EndpointName::Connect) {
    // Releasing an unknown session is answered, and creates no session.
    request = grpc_request(
        "/spark.connect.SparkConnectService/ReleaseSession",
        bytes_field(session_id, crypto::random_uuid()) + bytes_field(user_context, bytes_field(user_id, product_name)));
  } else if (address.endpoint == EndpointName::Client) {
    request = grpc_request("/ray.rpc.RayletDriver/ClusterInfo",
                           protobuf::integer_field(cluster_info_type, cluster_info_ping));
    request.headers.emplace_back("client_id", "kubectl-sparkops");
  } else if (address.endpoint == EndpointName::Ui) {
    request.path = address.path + (address.path.empty() ? "/" : "/jobs/");
  }
  return request;
}

std::optional<kube::Request> fallback_for(const route::Address& address, const kube::Response& response) {
  if (address.endpoint != EndpointName::Connect || response.header("grpc-status") != "12") return std::nullopt;
  // Spark 3.5 has no ReleaseSession. It answers an empty upload, which creates no session either.
  return grpc_request("/spark.connect.SparkConnectService/AddArtifacts", std::nullopt);
}

Answer judge_answer(const route::Address& address, const kube::Response& response) {
  if (route::traits_of(address.endpoint).grpc) return judge_grpc(address, response);
  if (address.endpoint == EndpointName::Ui && response.status == 302 && address.path.empty() &&
      response.header("location").ends_with("/jobs/"))
    return {Is::Server, "the Spark UI answered"};
  if (response.status == 401 && asks_for_own_token(address, response.body))
    return {Is::Server, "it asks for the token"};
  if (response.status != 200) return judge_stranger(address, response, fmt::format("HTTP {}", response.status));

  if (address.endpoint == EndpointName::Serve) {
    return text::trim(response.body) == "success" ? Answer{Is::Server, "Serve's proxy is healthy"}
                                                  : Answer{Is::Wrong, "an answer that is not Serve's"};
  }
  if (address.endpoint == EndpointName::Dashboard) {
    const std::string version = json::text(json::parse_or_null(response.body), "ray_version");
    if (version.empty()) return {Is::Wrong, "an answer that is not Ray's"};
    return {address.login.method == model::LoginMethod::None ? Is::Server : Is::WronglyOpen,
            "Ray " + version + " answered"};
  }
  if (!text::contains(response.body, "\"" + address.path + "/static/") || !text::contains(response.body, "webui"))
    return {Is::Wrong, "a page that is not the Spark UI's, or whose links lose the sub-path"};
  return {Is::Server, "the Spark UI answered"};
}

bool is_same_gate(const kube::Response& through_route, const model::PodReply& direct) {
  if (direct.outcome != model::PodReply::Outcome::Answered || direct.status != through_route.status ||
      direct.status == 200)
    return false;
  // The API server puts its own path before a redirect within the pod.
  if (direct.status < 400) return path_in(direct.location).ends_with(path_in(through_route.header("location")));
  return gist_of(direct.body) == gist_of(through_route.body);
}

std::string identity_path(EndpointName endpoint) {
  if (endpoint == EndpointName::Ui) return "/api/v1/applications?limit=1";
  return endpoint == EndpointName::Dashboard ? "/api/version" : "";
}

std::string identity_in(std::string_view page) {
  const Json said = json::parse_or_null(page);
  return json::list(said).empty() ? json::text(said, "session_name") : json::text(said.front(), "id");
}

}  // namespace sparkops::expose
