#include "kinds/spark/server.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::spark {
namespace {

using Outcome = model::PodReply::Outcome;

bool has_token_login(const std::string& spark_version) {
  return model::parse_version(spark_version) >= std::array{4, 0, 0};
}

model::Login token_login(const Conf& conf, const Json& container) {
  const std::string given = setting(conf, "spark.connect.authenticate.token");
  if (given.starts_with("$(") && given.ends_with(')'))
    return model::token_login_from(container, given.substr(2, given.size() - 3));
  return given.empty() ? model::token_login_from(container, token_variable)
                       : model::Login{.method = model::LoginMethod::Token};
}

Json ask_ui(model::PodAccess& access, const api::Pod& driver, int port, const std::string& path) {
  const model::PodReply reply = access.get(driver, port, path, {});
  Json answer = json::parse_or_null(reply.body);
  if (reply.outcome == Outcome::Answered && reply.status == 200 && answer.is_array()) return answer;
  const std::string cause =
      reply.outcome == Outcome::Answered ? fmt::format("it answered {}", reply.status) : reply.body;
  throw Error(Fault::Failed, "", fmt::format("the Spark UI on port {} does not list its work: {}", port, cause));
}

/// Spark's REST API has nothing on streaming queries, so the count comes from the heading of their page.
std::int64_t active_streams(const std::string& page) {
  constexpr std::string_view heading = "Active Streaming Queries (";
  const std::size_t at = page.find(heading);
  if (at == std::string::npos) return 0;
  return text::to_integer(text::cut(std::string_view(page).substr(at + heading.size(), 20), ')').first).value_or(0);
}

}  // namespace

std::string token_secret_name(const std::string& resource) {
  return api::fitted_name(resource + "-sparkops-token");
}

model::Login connect_login(const Conf& conf, const Json& pod_spec, const std::string& container,
                           const std::string& resource, const std::string& spark_version) {
  model::Login login = token_login(conf, json::named(json::member(pod_spec, "containers"), container));
  // An older Spark takes the token and ignores it.
  if (login.method == model::LoginMethod::None || !has_token_login(spark_version))
    return model::find_login_sidecar(pod_spec, container, connect_port(conf)).value_or(model::Login{});
  login.generated = login.secret == token_secret_name(resource);
  return login;
}

model::Endpoint connect_endpoint(const Conf& conf, const std::string& resource, const std::string& spark_version) {
  model::Endpoint endpoint{.name = model::EndpointName::Connect, .port = connect_port(conf)};
  if (has_token_login(spark_version)) {
    endpoint.offered_login = {.method = model::LoginMethod::Token,
                              .secret = token_secret_name(resource),
                              .key = token_key,
                              .generated = true};
  } else {
    endpoint.no_token_because = fmt::format("Spark {} has no token login; it came with 4.0.0", spark_version);
  }
  return endpoint;
}

model::Endpoint ui_endpoint(const Conf& conf) {
  return {.name = model::EndpointName::Ui,
          .port = ui_port(conf),
          .no_token_because = "the Spark UI has no token login",
          .base_path = setting(conf, "spark.ui.proxyBase")};
}

bool port_is_open(model::PodAccess& access, const api::Pod& driver, const std::string& container, int port,
                  std::string_view started) {
  const Outcome outcome = access.get(driver, port, "/", {}).outcome;
  if (outcome != Outcome::Blocked) return outcome != Outcome::Closed;
  const bool probed =
      json::named(json::member(driver.spec.unpack(), "containers"), container).contains("readinessProbe");
  return (probed && driver.ready) || text::contains(access.logs(driver, container), started);
}

bool connect_serves(model::PodAccess& access, const api::Pod& driver, const std::string& container, const Conf& conf) {
  return port_is_open(access, driver, container, connect_port(conf), "Spark Connect server started");
}

std::vector<std::string> running_work(model::PodAccess& access, const api::Pod& driver, const Conf& conf) {
  const int port = ui_port(conf);
  std::vector<std::string> work;
  for (const Json& application : ask_ui(access, driver, port, "/api/v1/applications")) {
    const std::string path =
        "/api/v1/applications/" + text::url_encode(json::text(application, "id")) + "/jobs?status=running";
    for (const Json& job : ask_ui(access, driver, port, path)) {
      work.push_back(fmt::format("Spark job {}", json::integer(job, "jobId").value_or(0)));
    }
  }
  if (const std::int64_t streams = active_streams(access.get(driver, port, "/StreamingQuery/", {}).body); streams > 0) {
    work.push_back(fmt::format("{} streaming {}", streams, streams == 1 ? "query" : "queries"));
  }
  return work;
}

}  // namespace sparkops::spark
