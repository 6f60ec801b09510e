#include "sparkops/route/traits.hpp"

namespace sparkops::route {

const Traits& traits_of(model::EndpointName endpoint) {
  static const std::map<model::EndpointName, Traits> traits{
      {model::EndpointName::Connect, {.grpc = true, .runs_code = true, .danger = "run code"}},
      {model::EndpointName::Ui,
       {.danger = "read the settings and kill jobs",
        .needs_base_path = true,
        .health_path = "/api/v1/version",
        .landing = "jobs/",
        .pages = {"jobs", "jobs/job", "stages", "stages/stage", "storage", "environment", "executors",
                  "executors/threadDump", "SQL", "SQL/execution", "connect", "connect/session", "StreamingQuery"}}},
      {model::EndpointName::Dashboard,
       {.runs_code = true, .danger = "run code", .websockets = true, .health_path = "/api/gcs_healthz", .landing = ""}},
      {model::EndpointName::Client, {.grpc = true, .runs_code = true, .danger = "run code", .streams_requests = true}},
      {model::EndpointName::Serve, {.websockets = true, .health_path = "/-/healthz"}},
      {model::EndpointName::Thrift, {.plain_tcp = true, .runs_code = true, .danger = "run code"}}};
  return traits.at(endpoint);
}

}  // namespace sparkops::route
