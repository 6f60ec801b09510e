#include "sparkops/model/brake.hpp"

#include "sparkops/api/names.hpp"

namespace sparkops::model {
namespace {

Json resource_patch(Json record, Json spec) {
  return {{"metadata", {{"annotations", {{api::keys::brake, std::move(record)}}}}}, {"spec", std::move(spec)}};
}

Json recorded_lift(const api::Metadata& resource) {
  return json::fields(json::parse_or_null(resource.annotation(api::keys::brake)), "lift");
}

}  // namespace

Json Brake::patch() const {
  return resource_patch(json::dump({{"version", 1}, {"lift", lift}}), set);
}

bool is_braked(const api::Metadata& resource) {
  return resource.annotations.contains(api::keys::brake);
}

Json patch_to_lift_brake(const api::Metadata& resource) {
  return resource_patch(nullptr, recorded_lift(resource));
}

void hide_brake(api::Object& resource) {
  if (is_braked(resource.meta)) resource.body["spec"].merge_patch(recorded_lift(resource.meta));
}

}  // namespace sparkops::model
