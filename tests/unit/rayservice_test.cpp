#include "sparkops/kinds/rayservice.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/stamp.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/kinds/ray/nested.hpp"
#include "support/delegated.hpp"

namespace sparkops::testing {
namespace {

const std::string serving_status =
    "observedGeneration: 1, activeServiceStatus: {rayClusterName: old, applicationStatuses: {shop: {status: RUNNING}}}";

std::string worker_groups(const std::vector<std::string>& groups) {
  std::vector<std::string> specs;
  for (const std::string& fields : groups)
    specs.push_back("{template: {spec: {containers: [{name: ray, image: 'lab.test/ray:a'}]}}, " + fields + "}");
  return "{rayClusterConfig: {workerGroupSpecs: [" + text::join(specs) + "]}}";
}

judge::Resource ray_service(const std::string& status = serving_status, const std::string& kuberay = "v1.8.0") {
  judge::Resource service = with_status(rayservice::kind(), "rayservice", "{" + status + "}");
  patch_spec(service, yaml(worker_groups({"groupName: cpu, replicas: 0"})));
  service.snapshot.wanted.meta.generation = service.snapshot.stored->meta.generation = 1;
  add_child(service, ray::type, "old", {{"spec", service.snapshot.spec()["rayClusterConfig"]}});
  service.snapshot.children.begin()->second->meta.annotations["ray.io/kuberay-version"] = kuberay;
  add_running_pod(service, "old-head", {{"ray.io/cluster", "old"}, {"ray.io/node-type", "head"}});
  return service;
}

/// Stores the patch, and has KubeRay say that it has seen it.
judge::Resource seen_by_kuberay(judge::Resource service, const std::string& patch) {
  patch_spec(service, yaml(patch));
  service.snapshot.wanted.body["status"]["observedGeneration"] = service.snapshot.wanted.meta.generation;
  service.snapshot.stored = service.snapshot.wanted;
  return service;
}

/// A dashboard on which Serve runs one application.
struct ServeDashboard final : model::PodAccess {
  std::string account_token(const api::Pod& /*pod*/) override { return {}; }
  std::string status;

  model::CallReply call(const api::Pod& /*pod*/, const model::PodCall& /*call*/) override { return {}; }
  std::string logs(const api::Pod& /*pod*/, const std::string& /*container*/) override { return {}; }
  std::optional<std::string> secret(const std::string& /*ns*/, const std::string& /*name*/,
                                    const std::string& /*key*/) override {
    return {};
  }
  model::PodReply get(const api::Pod& /*pod*/, model::Port /*port*/, const std::string& path,
                      const StringMap& /*headers*/, Duration /*timeout*/) override {
    const Json body =
        path.starts_with("/api/serve")
            ? yaml("{applications: {shop: {status: " + status + "}}}")
            : yaml(
                  "{data: {result: {total: 1, num_after_truncation: 1, num_filtered: 1, result: [{name: "
                  "SERVE_CONTROLLER_ACTOR, ray_namespace: serve, class_name: ServeController, state: ALIVE}]}}}");
    return {model::PodReply::Outcome::Answered, 200, body.dump()};
  }
};

}  // namespace

TEST(RayService, SaysWhatKubeRayDoesAboutEachEdit) {
  const std::string cpu = "groupName: cpu, replicas: 0";
  const std::string gpu = "groupName: gpu";
  for (const auto& [patch, effect] : StringMap{
           {"{serveConfigV2: 'applications: []'}", "applications in place"},
           {worker_groups({cpu, gpu}), "cluster in place"},
           {worker_groups({gpu, cpu}), "makes a new cluster"},
           {worker_groups({}), "makes a new cluster"},
           {worker_groups({"groupName: cpu, replicas: 3"}), "does nothing"},
           {"{rayClusterConfig: {headGroupSpec: {template: {spec: {tolerations: [{key: a}]}}}}}", "does nothing"},
           {"{rayClusterConfig: {headGroupSpec: {template: {metadata: {annotations: {a: b}}}}}}",
            "makes a new cluster"},
           {"{serveService: {spec: {type: NodePort}}}", "does nothing"},
           {"{upgradeStrategy: {type: None}, rayClusterConfig: {rayVersion: 2.55.0}}", "does nothing, because"}}) {
    const judge::Resource edited = with_edit(ray_service(), patch);
    const judge::Reconciliation reconciliation = judge::reconcile(edited);
    EXPECT_THAT(effects_in(reconciliation.plan), HasSubstr(effect)) << patch;
    EXPECT_EQ(reconciliation.plan.restarts(), effect == "makes a new cluster" ? 1U : 0U) << patch;
    EXPECT_EQ(reconciliation.plan.refusals.empty(), effect != "does nothing, because") << patch;
  }
}

TEST(RayService, AFileOrAnUndoAfterARestartSwitchesNothing) {
  judge::Resource service = ray_service();
  const Json file = service.snapshot.spec();
  const std::string before = judge::fingerprint_of(judge::reconcile(service).desired);
  judge::edit_spec(service, judge::load_workload(service)->rolling()->with_restart(now()).value().spec);
  EXPECT_EQ(judge::reconcile(service).plan.restarts(), 1U);
  EXPECT_EQ(judge::fingerprint_of(judge::reconcile(service).desired), before);
  patch_spec(service, service.snapshot.spec());
  judge::import_spec(service, file, judge::CrdSchema());
  EXPECT_TRUE(service.snapshot.pending_spec.is_null());
}

TEST(RayService, ShowsAStoredEditThatKubeRayIgnored) {
  EXPECT_EQ(state_of(ray_service()), "Serving: every pod is ready and current");
  EXPECT_THAT(state_of(seen_by_kuberay(ray_service(), worker_groups({"groupName: cpu, replicas: 2"}))),
              HasMatch("Stale: .*has not applied .*replicas"));
  EXPECT_THAT(state_of(seen_by_kuberay(ray_service(), "{rayClusterConfig: {rayVersion: 2.55.0}}")),
              HasMatch("Stale: .*ENABLE_ZERO_DOWNTIME"));

  judge::Resource queued = ray_service();
  Json cluster = queued.snapshot.spec()["rayClusterConfig"];
  cluster["headGroupSpec"]["template"]["spec"].update(yaml("{tolerations: [{key: queue}], nodeSelector: {pool: a}}"));
  add_child(queued, ray::type, "old", {{"spec", cluster}});
  EXPECT_TRUE(judge::reconcile(queued).plan.in_sync());
}

TEST(RayService, GoesByThePodsImagesThoughItsClusterHasTheSpec) {
  judge::Resource service = ray_service();
  service.snapshot.pods.front().spec =
      PackedJson::pack(yaml("{containers: [{name: ray-head, image: 'lab.test/ray:old'}]}"));
  service.snapshot.children.begin()->second->meta.generation = 2;
  EXPECT_THAT(state_of(service), HasMatch("Stale: .*has not applied .*ray-head..image"));
  service.snapshot.children.clear();
  EXPECT_EQ(judge::reconcile(service).plan.verdict, model::Verdict::Unknown);
}

TEST(RayService, ThatHasNeverServedDiffersAsSoonAsItIsEdited) {
  judge::Resource service = ray_service("pendingServiceStatus: {rayClusterName: old}");
  service.snapshot.pods.clear();
  EXPECT_TRUE(judge::reconcile(service).plan.in_sync());
  patch_spec(service, judge::load_workload(service)->rolling()->with_image("new:1", "").spec);
  EXPECT_FALSE(judge::reconcile(service).plan.in_sync());
}

TEST(RayService, HasItsOldClusterMarkedAsLeaving) {
  judge::Resource cluster = running_example(ray::kind(), "ray");
  cluster.snapshot.holder = ray_service().snapshot.wanted;
  EXPECT_THAT(state_of(cluster), HasSubstr("Leaving: rayservice/shop has switched to old"));
  cluster.snapshot.holder->body["status"]["pendingServiceStatus"]["rayClusterName"] = cluster.ref().name;
  EXPECT_THAT(state_of(cluster), Not(HasSubstr("Leaving")));
}

TEST(RayService, IsReplacedForATolerationUnlessKubeRayIsKnownToBeRecent) {
  for (const auto& [kuberay, restarts] :
       std::map<std::string, unsigned>{{"v1.5.1", 1}, {"", 1}, {"nightly", 1}, {"v1.6.0", 0}}) {
    const judge::Resource edited =
        with_edit(ray_service(serving_status, kuberay),
                  "{rayClusterConfig: {headGroupSpec: {template: {spec: {tolerations: [{key: a}]}}}}}");
    EXPECT_EQ(judge::reconcile(edited).plan.restarts(), restarts) << kuberay;
  }
}

TEST(RayService, IsDrainedForAnUpdateInPlaceThatLowersItsScale) {
  judge::Resource service = ray_service();
  add_running_pod(service, "old-cpu", {{"ray.io/cluster", "old"}, {"ray.io/group", "cpu"}});
  for (const int replicas : {0, 1}) {
    const judge::Resource edited = with_edit(
        service,
        worker_groups({"groupName: cpu, maxReplicas: 4, replicas: " + std::to_string(replicas), "groupName: gpu"}));
    EXPECT_EQ(judge::reconcile(edited).plan.restarts(), replicas == 0 ? 1U : 0U);
  }
}

TEST(RayService, IsNotHeldToTheComplaintAboutAnEarlierSpec) {
  const std::string complaint =
      "conditions: [{type: Ready, reason: ValidationFailed, message: bad spec, observedGeneration: ";
  EXPECT_THAT(state_of(ray_service(complaint + "1}]")), HasSubstr("bad spec"));
  EXPECT_THAT(state_of(ray_service(complaint + "0}]")), Not(HasSubstr("bad spec")));
  EXPECT_THAT(state_of(ray_service(complaint + "1}], observedGeneration: 1")), Not(HasSubstr("bad spec")));
}

TEST(RayService, IsNotDoneWhileTheOldClusterServes) {
  judge::Resource stuck =
      ray_service(serving_status + R"(, conditions: [{type: Ready, status: 'True'}], pendingServiceStatus: {
      rayClusterName: new, applicationStatuses: {shop: {status: DEPLOY_FAILED, message: "Traceback\nImportError: torch\n"}}})");
  add_running_pod(stuck, "new-head", {{"ray.io/cluster", "new"}, {"ray.io/node-type", "head"}});
  EXPECT_EQ(state_of(stuck), "Degraded: the application shop is DEPLOY_FAILED on new: ImportError: torch");
  const judge::Reconciliation reconciliation = judge::reconcile(stuck);
  EXPECT_EQ(reconciliation.server()->meta.name, "old-head");
  EXPECT_FALSE(reconciliation.plan.in_sync());
  EXPECT_EQ(reconciliation.plan.restarts(), 0U) << "KubeRay is at it, and nothing is left to try or drain";
}

TEST(RayService, BelievesServeAndNotAStatusFromBeforeItsConfig) {
  const judge::Resource service = ray_service();
  ServeDashboard dashboard;
  for (const std::string status : {"DEPLOYING", "RUNNING"}) {
    dashboard.status = status;
    EXPECT_EQ(judge::load_workload(service)->has_taken_spec(dashboard, service.snapshot.pods.at(0)),
              status == "RUNNING");
  }
  const auto read_warning = judge::reconcile(service).controller()->read_warning;
  EXPECT_EQ(read_warning("FailedToUpdateServeApplications", "err: context deadline exceeded").value().kind,
            model::Setback::Kind::Passing);
  EXPECT_EQ(read_warning("FailedToUpdateServeApplications", "err: UpdateDeployments fail: 400").value().kind,
            model::Setback::Kind::Final);
}

TEST(RayService, NamesABadFieldByItsOwnPath) {
  const judge::Resource edited = with_edit(ray_service(), worker_groups({"groupName: cpu, replicas: many"}));
  EXPECT_THAT(error_of([&] { judge::reconcile(edited); }),
              HasSubstr("spec.rayClusterConfig.workerGroupSpecs[0].replicas"));
  const judge::Resource broken = with_edit(ray_service(), "{serveConfigV2: 'applications: ['}");
  EXPECT_THAT(error_of([&] { judge::reconcile(broken); }), HasSubstr("spec.serveConfigV2"));
}

}  // namespace sparkops::testing
