#include "kinds/ray/serve.hpp"

#include "kinds/ray/actors.hpp"

namespace sparkops::ray {
namespace {

const std::string serve_path = "/api/serve/applications/";

model::Application::Health health_of(const std::string& status) {
  using enum model::Application::Health;
  if (status == "RUNNING") return Running;
  return status == "DEPLOY_FAILED" ? Failed : Starting;
}

}  // namespace

Json read_serve(Dashboard& dashboard) {
  return dashboard.read(serve_path, "applications", Json::value_t::object, "Serve applications");
}

model::Applications serve_applications(Dashboard dashboard) {
  const ActorListing actors = list_actors(dashboard);
  if (!actors.has_serve() && actors.is_whole) return {};
  const Json serve = read_serve(dashboard);
  model::Applications applications;
  for (const char* key : {"proxy_location", "http_options", "grpc_options", "target_capacity"}) {
    if (!json::member(serve, key).is_null()) applications.settings[key] = serve[key];
  }
  for (const auto& [name, application] : json::fields(serve, "applications")) {
    const std::string status = json::text(application, "status");
    if (status == "DELETING") continue;
    // An application that code has redeployed still shows its earlier config, which would restore the wrong thing.
    const bool is_from_code = json::text(application, "source") == "imperative";
    applications.by_name[name] = {health_of(status), json::text(application, "message"),
                                  is_from_code ? Json() : json::member(application, "deployed_app_config")};
  }
  return applications;
}

void deploy_to_serve(Dashboard dashboard, const model::Applications& applications) {
  Json config = json::fields(applications.settings);
  for (const auto& [name, application] : applications.by_name) {
    if (!application.config.is_null()) config["applications"].push_back(application.config);
  }
  dashboard.get("/api/version");  // Learns whether it wants a login.
  dashboard.send("PUT", serve_path, config);
}

}  // namespace sparkops::ray
