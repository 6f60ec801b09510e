#include "support/routes.hpp"

#include <algorithm>

#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"

namespace sparkops::testing {

judge::Subject exposed_spark(const std::string& route_configs) {
  judge::Subject subject = running_example(connect::kind(), "connect");
  route_config(subject, route_configs);
  return subject;
}

judge::Subject exposed_ray(const std::string& route_configs) {
  judge::Subject subject = running_example(ray::kind(), "ray");
  route_config(subject, route_configs);
  return subject;
}

judge::Subject route_case(const std::string& name, const std::string& route_configs) {
  const std::vector<Json> objects = load_objects("tests/routes/" + name + ".yaml");
  const bool is_ray = json::text(objects.back(), "kind") == "RayCluster";
  judge::Subject subject =
      started(subject_of(is_ray ? ray::kind() : connect::kind(), objects, model::OperatorMode::Absent));
  route_config(subject, route_configs);
  return subject;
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

judge::Subject Infrastructure::seen_by(judge::Subject subject) const {
  model::Snapshot& snapshot = subject.snapshot;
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
  return subject;
}

void store_routes(judge::Subject& subject) {
  for (const model::Manifest& object : std::vector(judge::reconcile(subject).routes.objects))
    add_related(subject, object.type, object.body.dump());
}

std::string routes_of(const judge::Subject& subject) {
  const judge::Reconciliation pass = judge::reconcile(subject);
  std::string text = remarks_of(pass.plan);
  for (const model::Manifest& object : pass.routes.objects) text += object.body.dump();
  return text;
}

Json wanted(const judge::Subject& subject, const api::Type& type) {
  const std::vector<model::Manifest> objects = judge::reconcile(subject).routes.objects;
  const auto found = std::ranges::find(objects, type, &model::Manifest::type);
  return found == objects.end() ? Json() : found->body;
}

std::vector<std::string> route_steps(const judge::Subject& subject) {
  std::vector<std::string> steps;
  const route::Routes routes = judge::reconcile(subject).routes;
  for (const model::Step& step : routes.steps) {
    steps.push_back(std::string(name_of(step.action())) + " " + step.target.brief() +
                    (step.held_back.empty() ? "" : " " + step.held_back));
  }
  return steps;
}

std::string url_of(const judge::Subject& subject) {
  return judge::reconcile(subject).routes.addresses.at(0).url();
}

}  // namespace sparkops::testing
