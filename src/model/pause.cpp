#include "sparkops/model/pause.hpp"

#include "sparkops/api/names.hpp"

namespace sparkops::model {
namespace {

// Port 1 seals a route whose login is unproven, and resuming must not open that.
constexpr int paused_port = 2;

Json record_of(const api::Object& service) {
  return json::parse_or_null(service.meta.annotation(api::keys::paused));
}

Json::array_t resumed_ports(const api::Object& service) {
  const Json record = record_of(service);
  Json::array_t ports = json::list(service.body, "spec.ports");
  for (Json& port : ports) {
    const Json& recorded = json::member(json::member(record, "targetPorts"), json::text(port, "name"));
    if (json::member(port, "targetPort") == paused_port) port["targetPort"] = recorded;
  }
  return ports;
}

Json service_patch(const api::Object& service, Json record, Json::array_t ports) {
  return {
      {"metadata",
       {{"resourceVersion", service.meta.resource_version}, {"annotations", {{api::keys::paused, std::move(record)}}}}},
      {"spec", {{"ports", std::move(ports)}}}};
}

}  // namespace

bool is_paused_for(const api::Object& service, const std::string& resource_uid) {
  return service.meta.annotations.contains(api::keys::paused) && json::text(record_of(service), "for") == resource_uid;
}

Json patch_to_pause(const api::Object& service, const std::string& resource_uid) {
  Json target_ports = Json::object();
  Json::array_t ports = resumed_ports(service);
  for (Json& port : ports) target_ports[json::text(port, "name")] = std::exchange(port["targetPort"], paused_port);
  const Json record = {{"version", 1}, {"for", resource_uid}, {"targetPorts", std::move(target_ports)}};
  return service_patch(service, json::dump(record), std::move(ports));
}

Json patch_to_resume(const api::Object& service) {
  return service_patch(service, nullptr, resumed_ports(service));
}

}  // namespace sparkops::model
