#include "sparkops/cluster/published_schema.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {

namespace {

Json fetch_schema(kube::Client& client, const api::Type& type) {
  const Json document = kube::if_allowed([&] {
                          return client.get_path("/openapi/v3/apis/" + type.api_version());
                        }).value.value_or(Json());
  for (const auto& [name, schema] : json::fields(document, "components.schemas")) {
    if (name.ends_with(fmt::format(".{}.{}", type.version, type.kind))) return schema;
  }
  return nullptr;
}

}  // namespace

judge::CrdSchema published_schema(kube::Client& client, const api::Type& type) {
  return judge::CrdSchema::lazy([&client, type] { return fetch_schema(client, type); });
}

}  // namespace sparkops::cluster
