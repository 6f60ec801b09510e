#include "expose/call.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::expose {
namespace {

using model::EndpointName;
using protobuf::bytes_field;

kube::Request grpc_request(std::string method, const std::optional<std::string>& message) {
  return {.method = "POST",
          .path = std::move(method),
          .headers = {{"Content-Type", "application/grpc"}, {"TE", "trailers"}},
          .body = message ? protobuf::framed(*message) : ""};
}

Answer judge_grpc(const route::Address& address, const kube::Response& response) {
  const std::string status = response.header("grpc-status");
  const bool has_reply = response.status == 200 && response.header("content-type").starts_with("application/grpc") &&
                         !response.body.empty();
  if (status == "16") return {.works = true, .detail = "it asks for the token"};
  if (status == "0" || (status.empty() && has_reply)) {
    const bool is_connect = address.endpoint == EndpointName::Connect;
    return {.works = true,
            .wrongly_open = address.login.method == model::LoginMethod::Token,
            .detail = is_connect ? "a Connect call was answered" : "a Ray Client ping was answered"};
  }
  return {.detail = status.empty() ? fmt::format("HTTP {} to a gRPC call", response.status)
                                   : fmt::format("gRPC status {} {}", status, response.header("grpc-message"))};
}

}  // namespace

kube::Request request_for(const route::Address& address) {
  kube::Request request{.path = address.path + (address.endpoint == EndpointName::Dashboard
                                                    ? "/api/version"
                                                    : route::traits_of(address.endpoint).health_path)};
  if (address.endpoint == EndpointName::Connect) {
    // Releasing a session that never was makes none.
    request = grpc_request("/spark.connect.SparkConnectService/ReleaseSession",
                           bytes_field(1, crypto::random_uuid()) + bytes_field(2, bytes_field(1, product_name)));
  } else if (address.endpoint == EndpointName::Client) {
    request = grpc_request("/ray.rpc.RayletDriver/ClusterInfo", protobuf::integer_field(1, 6));  // type = PING
    request.headers.emplace_back("client_id", "kubectl-sparkops");
  } else if (address.endpoint == EndpointName::Ui) {
    request.path = address.path + (address.path.empty() ? "/" : "/jobs/");
  }
  return request;
}

std::optional<kube::Request> fallback_for(const route::Address& address, const kube::Response& response) {
  if (address.endpoint != EndpointName::Connect || response.header("grpc-status") != "12") return std::nullopt;
  // Spark 3.5 can release no session. An upload of nothing names none, and is answered.
  return grpc_request("/spark.connect.SparkConnectService/AddArtifacts", std::nullopt);
}

Answer judge_answer(const route::Address& address, const kube::Response& response) {
  if (route::traits_of(address.endpoint).grpc) return judge_grpc(address, response);
  const bool redirects = response.status >= 301 && response.status <= 308;
  const std::string location = response.header("location");
  if (address.endpoint == EndpointName::Ui && redirects && address.path.empty() && location.ends_with("/jobs/"))
    return {.works = true, .detail = "the Spark UI answered"};
  const bool to_login_page = redirects && text::contains_any(location, {"auth", "login", "sign"});
  if (response.status == 401 || response.status == 403 || to_login_page)
    return {.works = true, .detail = "it asks for a login"};
  if (response.status != 200)
    return {.detail = fmt::format("HTTP {}{}", response.status, redirects ? " to " + location : "")};

  if (address.endpoint == EndpointName::Serve) return {.works = true, .detail = "Serve's proxy is healthy"};
  if (address.endpoint == EndpointName::Dashboard) {
    const std::string version = json::text(json::parse_or_null(response.body), "ray_version");
    return version.empty()
               ? Answer{.detail = "an answer that is not Ray's"}
               : Answer{true, address.login.method != model::LoginMethod::None, "Ray " + version + " answered"};
  }
  if (!text::contains(response.body, "\"" + address.path + "/static/"))
    return {.detail = "a page that is not the Spark UI's, or whose links lose the sub-path"};
  return {.works = true, .detail = "the Spark UI answered"};
}

}  // namespace sparkops::expose
