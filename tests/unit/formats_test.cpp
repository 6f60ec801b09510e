// What a release stores in a cluster. A later release must read every one of these as it stands.
#include "sparkops/api/names.hpp"
#include "sparkops/history/history.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/suspension.hpp"
#include "sparkops/kinds/apache.hpp"
#include "sparkops/kinds/connect.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/model/stamp_form.hpp"
#include "sparkops/route/config.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {

TEST(StoredFormats, StampsStayTheSameSoThatAnUpgradeRestartsNothing) {
  const Json stored = load_value("tests/golden/stored-v1.yaml");
  for (const auto& [name, kind] : std::map<std::string, const model::Kind*>{
           {"connect", &connect::kind()}, {"ray", &ray::kind()}, {"apache", &apache::kind()}}) {
    const judge::Resource resource =
        resource_of(*kind, load_objects("examples/" + name + ".yaml"), model::OperatorMode::Absent);
    EXPECT_EQ(Json::parse(judge::Stamp::of(judge::reconcile(resource).desired.pods[0]).encode()),
              json::at(stored, "stamps." + name));
  }
}

TEST(StoredFormats, TheFormThatStampsHashIsFrozen) {
  EXPECT_EQ(model::stamp_form(yaml(R"(
      metadata: {labels: {a: ''}}
      spec:
        nodeName: a
        restartPolicy: Always
        serviceAccountName: default
        topologySpreadConstraints: [{maxSkew: 1, labelSelector: {}}]
        initContainers: [{name: b}, {name: a}]
        containers:
        - {name: c, image: c, imagePullPolicy: Always, env: [{name: A, value: ''}, {name: A, value: x}],
           ports: [{containerPort: 1, protocol: TCP}], resources: {limits: {cpu: 1000m, memory: 1024Mi}}})")),
            yaml(R"(
      labels: {a: ''}
      topologySpreadConstraints: [{maxSkew: 1}]
      initContainerOrder: [b, a]
      initContainers: {'[a]': {name: a}, '[b]': {name: b}}
      containers:
        '[c]': {name: c, image: c, env: {'[A]': {name: A}, '[A again]': {name: A, value: x}},
                ports: {'[1]': {containerPort: 1}},
                resources: {limits: {cpu: '1', memory: 1Gi}, requests: {cpu: '1', memory: 1Gi}}})"));
}

TEST(StoredFormats, AStampIsReadWhole) {
  const std::string stored = R"({"added":["labels[a]"],"images":"1","inputs":{"effective a":"2","a":"3"},"version":1})";
  EXPECT_EQ(Json::parse(judge::Stamp::on({.meta = {.annotations = {{api::keys::stamp, stored}}}}).value().encode()),
            Json::parse(stored));
}

TEST(StoredFormats, RouteConfigsAndHistoryAreReadWhole) {
  const Json stored = load_value("tests/golden/stored-v1.yaml");
  const route::RouteConfigs route_configs =
      route::recorded_configs({.annotations = {{api::keys::expose, stored["expose"].dump()}}});
  EXPECT_EQ(Json::parse(json::text(route::encode_configs(route_configs))), stored["expose"]);
  EXPECT_EQ(history::encode_history(history::decode_history(stored["history"])), stored["history"]);
  EXPECT_THAT(error_of([] { route::recorded_configs({.annotations = {{api::keys::expose, R"({"version":2})"}}}); }),
              HasSubstr("later release"));
}

TEST(StoredFormats, FieldsThatWereSetAsideComeBack) {
  const std::string stored = load_value("tests/golden/stored-v1.yaml").at("specFields").dump();
  model::Snapshot snapshot;
  judge::set_stored(snapshot, {.meta = {.annotations = {{api::keys::set_aside, stored}}}});
  EXPECT_EQ(snapshot.spec(), yaml("{server: {ingress: {hosts: [a.test]}}}"));
}

TEST(StoredFormats, ASuspension) {
  const std::string stored =
      R"({"before":false,"clusterWide":true,"resuming":false,"time":"2027-01-02T03:04:05Z","user":"ana","version":1})";
  judge::Resource resource{.kind = &ray::kind()};
  judge::set_stored(resource.snapshot, {.meta = {.annotations = {{api::keys::suspended, stored}}},
                                        .body = yaml("{spec: {suspend: true}}")});
  EXPECT_EQ(judge::suspension_of(resource).value().encode(), stored);
  EXPECT_EQ(judge::as_resumed(resource).snapshot.spec(), yaml("{suspend: false}"));
  resource.snapshot.stored.value().meta.annotations[api::keys::suspended] = R"({"version":2})";
  resource.snapshot.wanted = resource.snapshot.stored.value();
  EXPECT_THAT(judge::obstacle_to_resuming(resource).value().hint, HasSubstr("Upgrade the plugin"));
}

TEST(StoredFormats, LostApplications) {
  const std::string stored =
      R"({"applications":{"shop":{"hasConfig":true,"server":"old"}},"restore":true,"version":1})";
  api::Object resource{.meta = {.annotations = {{api::keys::lost_applications, stored}}}};
  const judge::Losses losses = judge::Losses::on(resource);
  EXPECT_EQ(losses.encode(), stored);
  EXPECT_THAT(losses.lost_to({.meta = {.uid = "new"}}), ElementsAre("shop"));
  EXPECT_THAT(losses.lost_to({.meta = {.uid = "old"}}), IsEmpty());
  resource.meta.annotations[api::keys::lost_applications] = R"({"version":2})";
  EXPECT_THAT(error_of([&] { judge::Losses::on(resource); }), HasSubstr("from a later release"));
}

}  // namespace sparkops::testing
