// The lab has no Apache operator. These start from a driver that it made, and add what its source says it would.
#include "sparkops/kinds/apache.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

class ApacheDrift : public ::testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_CAPTURE(captured_from_apache());
    objects_ = load_objects(captured_from_apache());
  }

  Json& object_named(const std::string& name) {
    return *std::ranges::find(objects_, name, [](const Json& object) { return json::text(object, "metadata.name"); });
  }
  Json& driver() { return object_named("connect-1-driver"); }
  Json& spec() { return object_named("connect")["spec"]; }

  void add_property(const std::string& key, const std::string& value) {
    Json& file = object_named("connect-1-spark-drv-conf-map")["data"]["spark.properties"];
    file = json::text(file) + key + "=" + value + "\n";
  }
  void start_with_setting(const std::string& key, const std::string& value) {
    spec()["sparkConf"][key] = value;
    add_property(key, value);
  }

  void start_with_volume(const Json& volume, const std::string& path) {
    Json& pod = driver();
    const std::string name = json::text(volume, "name");
    pod["spec"]["volumes"].push_back(volume);
    pod["spec"]["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
    Json& sent = pod["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"];
    sent["f:volumes"]["k:" + Json{{"name", name}}.dump()] = Json::object();
    sent["f:containers"].front()["f:volumeMounts"]["k:" + Json{{"mountPath", path}}.dump()] = Json::object();
  }

  /// The operator gives each the driver's labels, and the driver as its owner.
  void start_with_object(std::string_view text) {
    Json object = yaml(text);
    object["metadata"]["namespace"] = "apache";
    object["metadata"]["labels"] = driver()["metadata"]["labels"];
    object["metadata"]["ownerReferences"] = {{{"kind", "Pod"}, {"uid", driver()["metadata"]["uid"]}}};
    objects_.push_back(std::move(object));
  }

  [[nodiscard]] judge::Resource observed() const {
    return resource_of(apache::kind(), objects_, model::OperatorMode::Present);
  }

  [[nodiscard]] std::vector<std::string> drift_after(std::string_view patch) const {
    judge::Resource resource = observed();
    patch_spec(resource, yaml(patch));
    const model::Plan plan = judge::reconcile(resource).plan;
    std::vector<std::string> fields;
    for (const model::Doubt& doubt : plan.doubts) fields.push_back("unknown " + doubt.change.field);
    for (const model::Change& change : plan.steps.empty() ? std::vector<model::Change>() : plan.steps[0].changes)
      fields.push_back(change.field);
    return fields;
  }

 private:
  std::vector<Json> objects_;
};

}  // namespace

TEST_F(ApacheDrift, WhatSparkDerivesFromSettingsIsNone) {
  start_with_setting("spark.local.dir", "/a,/b");
  start_with_volume(yaml("{name: spark-local-dir-2, emptyDir: {}}"), "/b");
  const std::string claim = "spark.kubernetes.driver.volumes.persistentVolumeClaim.data.";
  start_with_setting(claim + "options.claimName", "OnDemand");
  start_with_setting(claim + "mount.path", "/data");
  start_with_volume(yaml("{name: data, persistentVolumeClaim: {claimName: connect-1-driver-pvc-0}}"), "/data");
  start_with_setting("spark.kubernetes.hadoop.configMapName", "hadoop");
  add_property("spark.kubernetes.executor.hadoopConfigMapName", "hadoop");
  start_with_volume(yaml("{name: hadoop-properties, configMap: {name: hadoop}}"), "/opt/hadoop/conf");

  EXPECT_THAT(drift_after("{}"), IsEmpty());
  EXPECT_THAT(drift_after("{sparkConf: {spark.local.dir: /c}}"), ::testing::Contains("sparkConf[spark.local.dir]"));
  EXPECT_THAT(drift_after("{sparkConf: {spark.kubernetes.hadoop.configMapName: null}}"),
              ElementsAre("sparkConf[spark.kubernetes.hadoop.configMapName]"));
}

TEST_F(ApacheDrift, EveryEditOfConfigMapSpecsIsSeen) {
  spec()["configMapSpecs"] = yaml("{list: [{name: one, data: {a: b}}]}")["list"];
  start_with_object("{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: b}}");
  EXPECT_THAT(drift_after("{}"), IsEmpty());
  EXPECT_THAT(drift_after("{configMapSpecs: [{name: one, data: {a: c}}]}"), ElementsAre("configMapSpecs[one].a"));
  EXPECT_THAT(drift_after("{configMapSpecs: [{name: one, data: {a: b}, labels: {k: v}}]}"),
              ElementsAre("configMapSpecs[one].metadata.labels.k"));
  EXPECT_THAT(drift_after("{configMapSpecs: [{name: two}]}"),
              ElementsAre("configMapSpecs[two]", "configMapSpecs[one]"));
}

TEST_F(ApacheDrift, EveryEditOfTheIngressListIsSeen) {
  const auto listing = [](const std::string& port, const std::string& ingress) {
    return "{driverServiceIngressList: [{serviceMetadata: {name: ui}, serviceSpec: {ports: [{port: " + port +
           "}]}, ingressSpec: " + ingress + "}]}";
  };
  spec().update(yaml(listing("4040", "{ingressClassName: dropped}")));
  start_with_object(
      "{apiVersion: v1, kind: Service, metadata: {name: ui}, spec: {type: ClusterIP, clusterIP: 10.0.0.1, "
      "selector: {spark-app-selector: connect-1}, ports: [{port: 4040, targetPort: 4040, protocol: TCP}]}}");
  start_with_object(
      "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: ui}, spec: {rules: [{http: {paths: [{path: "
      "/, "
      "pathType: ImplementationSpecific, backend: {service: {name: ui, port: {number: 4040}}}}]}}]}}");
  EXPECT_THAT(drift_after("{}"), IsEmpty());
  EXPECT_THAT(drift_after(listing("4041", "{}")), ::testing::Contains("service/ui.spec.ports[0].port"));
  EXPECT_THAT(drift_after(listing("4040", "{rules: [{host: a.test}]}")),
              ::testing::Contains("ingress/ui.spec.rules[0].host"));
  EXPECT_THAT(drift_after("{driverServiceIngressList: null}"), ElementsAre("service/ui", "ingress/ui"));
}

TEST_F(ApacheDrift, EveryEditOfTheAppIdIsSeen) {
  EXPECT_THAT(drift_after("{sparkConf: {spark.app.id: mine}}"), ElementsAre("sparkConf[spark.app.id]"));
  start_with_setting("spark.app.id", "mine");
  add_property("spark.kubernetes.driver.pod.name", "mine-driver");
  driver()["metadata"]["labels"]["spark-app-selector"] = "mine";
  EXPECT_THAT(drift_after("{}"), IsEmpty());
  EXPECT_THAT(drift_after("{sparkConf: {spark.app.id: null}}"), ElementsAre("sparkConf[spark.app.id]"));
}

TEST_F(ApacheDrift, ANewLoginIsNamedAsTheReasonForARestart) {
  judge::Resource resource = observed();
  route_config(resource, "{connect: {hosts: [a.test], auth: token, tls: [{secretName: s}]}}");
  judge::add_login_edits(resource);
  EXPECT_THAT(judge::reconcile(resource).servers().pods.at(0).reasons, ElementsAre("the login was turned on"));
}

}  // namespace sparkops::testing
