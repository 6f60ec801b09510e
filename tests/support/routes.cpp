#include "support/routes.hpp"

#include <algorithm>

#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"

namespace sparkops::testing {

judge::Resource exposed_spark(const std::string& route_configs) {
  judge::Resource resource = running_example(connect::kind(), "connect");
  route_config(resource, route_configs);
  return resource;
}

judge::Resource exposed_ray(const std::string& route_configs) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  route_config(resource, route_configs);
  return resource;
}

judge::Resource route_case(const std::string& name, const std::string& route_configs) {
  const std::vector<Json> objects = load_objects("tests/routes/" + name + ".yaml");
  const bool is_ray = json::text(objects.back(), "kind") == "RayCluster";
  judge::Resource resource =
      started(resource_of(is_ray ? ray::kind() : connect::kind(), objects, model::OperatorMode::Absent));
  route_config(resource, route_configs);
  return resource;
}

Infrastructure Infrastructure::with_gateway(const std::string& controller) {
  Infrastructure cluster;
  cluster.add(api::types::gateway_class, "{metadata: {name: main}, spec: {controllerName: " + controller + "}}");
  return cluster.add(api::types::gateway, R"(
    metadata: {namespace: infra, name: public}
    spec:
      gatewayClassName: main
      listeners: [{name: http, protocol: HTTP, port: 80}, {name: https, protocol: HTTPS, port: 443}])");
}

Infrastructure& Infrastructure::add(const api::Type& type, std::string_view object) {
  objects.push_back({type, yaml(object)});
  return *this;
}

judge::Resource Infrastructure::seen_by(judge::Resource resource) const {
  model::Snapshot& snapshot = resource.snapshot;
  snapshot.lookups.clear();
  for (auto wanted = route::wanted_lookups(snapshot); !wanted.empty(); wanted = route::wanted_lookups(snapshot)) {
    for (const api::Ref& asked : wanted) {
      auto answer = std::make_shared<model::RelatedObjects>();
      snapshot.lookups[asked] = answer;
      if (std::ranges::count(forbidden, asked.type) > 0) continue;
      answer->set_visibility(asked.type, std::ranges::count(missing, asked.type) > 0 ? model::Visibility::NoSuchType
                                                                                     : model::Visibility::Listed);
      for (const model::Manifest& object : objects) {
        if (object.type == asked.type) answer->add(api::decode_object(object.type, object.body));
      }
    }
  }
  return resource;
}

void store_routes(judge::Resource& resource) {
  for (const model::Manifest& object : std::vector(judge::reconcile(resource).routes.objects))
    add_related(resource, object.type, object.body.dump());
}

std::string routes_of(const judge::Resource& resource) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  std::string text = remarks_of(reconciliation.plan);
  for (const model::Manifest& object : reconciliation.routes.objects) text += object.body.dump();
  return text;
}

Json wanted(const judge::Resource& resource, const api::Type& type) {
  const std::vector<model::Manifest> objects = judge::reconcile(resource).routes.objects;
  const auto found = std::ranges::find(objects, type, &model::Manifest::type);
  return found == objects.end() ? Json() : found->body;
}

std::vector<std::string> route_steps(const judge::Resource& resource) {
  std::vector<std::string> steps;
  const route::Routes routes = judge::reconcile(resource).routes;
  for (const model::Step& step : routes.steps) {
    steps.push_back(std::string(name_of(step.action())) + " " + step.target.brief() +
                    (step.held_back ? " " + *step.held_back : ""));
  }
  return steps;
}

std::string url_of(const judge::Resource& resource) {
  return judge::reconcile(resource).routes.addresses.at(0).url();
}

}  // namespace sparkops::testing
