#include "sparkops/kinds/ray.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/judge/state.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

judge::Resource ray_case(const std::string& file, std::string_view name = {}) {
  return started(
      resource_of(ray::kind(), load_objects("tests/cases/" + file + ".yaml"), model::OperatorMode::Present, name));
}

void set_ray_image(judge::Resource& resource, const std::string& group = {}) {
  judge::edit_spec(resource, judge::load_workload(resource)->rolling()->with_image("other:1", group).spec);
}

std::vector<int> waves_of(const model::Plan& plan) {
  std::vector<int> waves;
  for (const model::Step& step : plan.steps) {
    if (step.replaces()) waves.push_back(step.wave);
  }
  return waves;
}

}  // namespace

TEST(RayDrift, SeesNoneInWhatKubeRayMadeAndEveryEdit) {
  REQUIRE_CAPTURE(captured_path("ray"));
  const judge::Resource fresh =
      resource_of(ray::kind(), load_objects(captured_path("ray")), model::OperatorMode::Present);
  EXPECT_EQ(restarts_after(fresh, "{}"), 0);
  for (const char* edit : {"{headGroupSpec: {rayStartParams: {object-store-memory: null}}}",
                           "{headGroupSpec: {template: {spec: {hostIPC: true}}}}", "{authOptions: {mode: token}}",
                           "{enableInTreeAutoscaling: true}"}) {
    EXPECT_EQ(restarts_after(fresh, edit), 3) << edit;
  }
  judge::Resource workers = fresh;
  set_ray_image(workers, "cpu");
  EXPECT_THAT(waves_of(judge::reconcile(workers).plan), ElementsAre(1, 2));
}

TEST(RayCases, HeadWaitsForWorkers) {
  judge::Resource resource = ray_case("rc-01-head-waits-for-workers");
  set_ray_image(resource, "head");
  route_config(resource, "{dashboard: {hosts: [a.test], allowUnauthenticated: true}}");
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  EXPECT_THAT(waves_of(reconciliation.plan), ElementsAre(1, 1, 1));
  EXPECT_FALSE(reconciliation.desired.pods[0].short_grace);
  EXPECT_THAT(reconciliation.endpoints[0].logins.no_token_because, HasSubstr("version is unknown"));
  EXPECT_EQ(reconciliation.routes.objects.at(0).body["spec"]["ports"][0]["targetPort"], 8265);
}

TEST(RayCases, LoginProxySidecar) {
  judge::Resource resource = ray_case("rc-03-login-proxy-sidecar");
  set_defaults(resource, {{"dashboard.enabled", "true"}, {"dashboard.urlFormat", "{{$appName}}.test"}});
  EXPECT_THAT(judge::reconcile(resource).routes.objects, IsEmpty());
  EXPECT_THAT(remarks_of(judge::reconcile(resource).plan), HasSubstr("--port 8443"));
  route_config(resource, "{dashboard: {port: 8443}}");
  EXPECT_EQ(judge::reconcile(resource).routes.addresses.at(0).login.method, model::LoginMethod::Sidecar);
  set_ray_image(resource);
  EXPECT_THAT(resource.snapshot.spec().dump(), HasSubstr("login-proxy@sha256"));
}

TEST(RayCases, GitOpsAndTheAutoscaler) {
  judge::Resource shared = ray_case("rc-04-gitops-autoscaler", "shared");
  change_pod(shared.snapshot.pods[0], [](Json& pod) {
    pod["spec"]["containers"].push_back(yaml("{name: autoscaler, image: registry.example.com/ml/ray:2.52.0-py311}"));
  });
  shared.snapshot.pods.push_back(shared.snapshot.pods.back());
  EXPECT_TRUE(judge::reconcile(shared).plan.in_sync());
  EXPECT_THAT(remarks_of(judge::reconcile(shared).plan), HasSubstr("group gpu is on 2.49.2"));
  EXPECT_THAT(judge::load_workload(shared)->rolling()->with_image("other:1", "").notes.at(0).text,
              HasSubstr("group gpu stays"));
  route_config(shared, "{dashboard: {hosts: [a.test], allowUnauthenticated: true}}");
  EXPECT_THAT(judge::reconcile(shared).routes.objects.back().body.dump(),
              Not(::testing::AnyOf(HasSubstr("argocd"), HasSubstr("shared-head-ingress"))));

  judge::Resource selfrolling = ray_case("rc-04-gitops-autoscaler", "selfrolling");
  set_ray_image(selfrolling);
  EXPECT_FALSE(judge::reconcile(selfrolling).operator_replaces());
  selfrolling.snapshot.pods[0].meta.annotations["ray.io/upgrade-strategy-recreate-hash"] = "H";
  EXPECT_TRUE(judge::reconcile(selfrolling).operator_replaces());
}

TEST(RayQueue, AnEditOfOneGroupStopsTheWholeClusterAndASuspendedOneIsQueued) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  resource.snapshot.mode = model::OperatorMode::Present;
  resource.snapshot.wanted.meta.labels["kueue.x-k8s.io/queue-name"] = "team";
  resource.snapshot.stored = resource.snapshot.wanted;
  judge::Resource edited = resource;
  judge::edit_spec(edited, judge::load_workload(edited)->rolling()->with_image("other:1", "cpu").spec);
  const judge::Reconciliation reconciliation = judge::reconcile(edited, {.group = "cpu"});
  EXPECT_TRUE(reconciliation.operator_replaces());
  EXPECT_EQ(reconciliation.plan.restarts(), 3U);
  EXPECT_THAT(remarks_of(reconciliation.plan), HasSubstr("Kueue stops the whole cluster"));

  patch_spec(resource, {{"suspend", true}});
  const judge::Standing standing =
      judge::standing_of(judge::reconcile(resource), {.queue = {judge::QueueStatus::Kind::Waiting, "no quota"}});
  EXPECT_EQ(standing.state, judge::State::Queued);
  EXPECT_EQ(standing.reason, "it waits in Kueue's queue team: no quota");
}

TEST(RayTrial, HasOnlyWhatThisKubeRayWouldGiveItAndNoShareInRedis) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  resource.snapshot.mode = model::OperatorMode::Present;
  patch_spec(resource, yaml("gcsFaultToleranceOptions: {redisAddress: 'redis.db:6379'}"));
  judge::edit_spec(resource, judge::load_workload(resource)->rolling()->with_image("rayproject/ray:2.61.0", "").spec);
  for (const std::string release : {"1.5.1", "1.8.0"}) {
    change_pod(resource.snapshot.pods.front(), [&](Json& pod) {
      pod["spec"]["containers"][0]["env"] = {
          {{"name", "RAY_USAGE_STATS_EXTRA_TAGS"}, {"value", "kuberay_version=v" + release + ";a=b"}}};
    });
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    const model::Trials trials = reconciliation.workload->rolling()->trials(reconciliation.desired, {"head", "cpu"});
    const bool is_old = release == "1.5.1";
    EXPECT_EQ(text::contains(trials.server.dump(), "RAY_AUTH_MODE"), !is_old);
    EXPECT_EQ(text::contains(trials.server.dump(), "wget"), is_old);
    EXPECT_EQ(reconciliation.assessment.objection.has_value(), is_old);
    EXPECT_THAT(trials.server.dump(), Not(HasSubstr("redis.db")));
    EXPECT_THAT(trials.workers.at(0).pod.dump(), Not(HasSubstr("demo-head-svc")));
  }
}

TEST(RayCases, KueueMultiHost) {
  judge::Resource resource = ray_case("rc-05-kueue-multi-host");
  change_pod(resource.snapshot.pods[0], [](Json& pod) {
    pod["spec"]["containers"].push_back(yaml("{name: autoscaler, image: registry.example.com/ml/ray:2.52.0-py311}"));
  });
  for (api::Pod& pod : resource.snapshot.pods)
    change_pod(pod, [](Json& body) { body["spec"].erase("schedulingGates"); });
  EXPECT_TRUE(judge::reconcile(resource).plan.in_sync());
  set_ray_image(resource, "slices");
  EXPECT_THAT(waves_of(judge::reconcile(resource).plan), ElementsAre(1, 1, 1, 1, 2, 2, 2, 2));
  EXPECT_EQ(restarts_after(resource, "{suspend: true}"), 0);
}

TEST(RayCases, RayServiceChild) {
  judge::Resource resource = ray_case("rc-06-rayservice-child-pinned-storage");
  EXPECT_EQ(ray::kind().holder_of(resource.snapshot.wanted).value().brief(), "rayservice/ranker");
  route_config(resource, "{dashboard: {hosts: [a.test], allowUnauthenticated: true}}");
  set_ray_image(resource);
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  EXPECT_THAT(remarks_of(reconciliation.plan), HasSubstr("refused: RayService \"ranker\" owns this cluster"));
  EXPECT_THAT(remarks_of(reconciliation.plan), HasSubstr("pinned to \"ranker-state\""));
  EXPECT_EQ(reconciliation.routes.addresses.at(0).service, "ranker-head-svc");
}

TEST(RayScale, OldWorkersGoTogetherWhereAKilledRunLeftNoHead) {
  judge::Resource resource =
      started(resource_of(ray::kind(), load_objects("examples/ray.yaml"), model::OperatorMode::Absent));
  resource.snapshot.pods.erase(resource.snapshot.pods.begin());
  set_ray_image(resource);
  EXPECT_THAT(waves_of(judge::reconcile(resource).plan), ElementsAre(1, 1));
}

TEST(RayScale, OfTwoHeadsOursGoes) {
  judge::Resource resource = ray_case("rc-03-login-proxy-sidecar");
  api::Pod ours = resource.snapshot.pods[0];
  ours.meta.name = "ours";
  resource.snapshot.pods[0].meta.writers[0].manager = "kuberay-operator";
  resource.snapshot.pods.push_back(ours);
  const model::Plan plan = judge::reconcile(resource).plan;
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_EQ(plan.steps[0].action(), model::Action::Delete);
  EXPECT_EQ(plan.steps[0].target.name, "ours");
}

TEST(RayImport, NeverStoresAnIngressThatWouldLoseItsHost) {
  const Json file = yaml(
      "{headGroupSpec: {enableIngress: true, ingressOptions: {host: a.test}}, workerGroupSpecs: [{groupName: g}]}");
  const Json stored = yaml("{suspend: true, workerGroupSpecs: [{groupName: g, replicas: 7}]}");
  const model::Import import = ray::kind().import_spec(file, stored, [](const std::string&) { return false; });
  EXPECT_THAT(import.set_aside, ElementsAre("headGroupSpec.ingressOptions", "headGroupSpec.enableIngress"));
  EXPECT_EQ(import.spec["workerGroupSpecs"][0]["replicas"], 7);
  EXPECT_EQ(import.spec["suspend"], true);
}

TEST(RayEdits, PutOneSetBackAtItsPresentScale) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  const Json earlier = resource.snapshot.spec();
  Json spec = judge::load_workload(resource)->rolling()->with_image("rayproject/ray:2.55.0", "").spec;
  spec["workerGroupSpecs"][0]["replicas"] = 4;
  spec["workerGroupSpecs"].push_back(spec["workerGroupSpecs"][0]);
  spec["workerGroupSpecs"][1]["groupName"] = "added";
  patch_spec(resource, spec);
  const auto workload = judge::load_workload(resource);

  Json wanted = spec;
  wanted["workerGroupSpecs"][0]["template"] = earlier["workerGroupSpecs"][0]["template"];
  EXPECT_EQ(workload->rolling()->with_set_from(earlier, "cpu").spec, wanted);
  wanted = spec;
  wanted.update({{"headGroupSpec", earlier["headGroupSpec"]}, {"rayVersion", "2.54.0"}});
  EXPECT_EQ(workload->rolling()->with_set_from(earlier, "head").spec, wanted);
  wanted = spec;
  wanted["workerGroupSpecs"].erase(1);
  EXPECT_EQ(workload->rolling()->with_set_from(earlier, "added").spec, wanted);
}

TEST(RayVersion, MovesWithATagThatIsOne) {
  judge::Resource resource = running_example(ray::kind(), "ray");
  const auto version_after = [&](const std::string& image, const std::string& group = {}) {
    return json::text(judge::load_workload(resource)->rolling()->with_image(image, group).spec, "rayVersion");
  };
  EXPECT_EQ(version_after("rayproject/ray:2.52.1-py311"), "2.52.1");
  EXPECT_EQ(version_after("rayproject/ray:2.52.1", "cpu"), "2.54.0");
  EXPECT_EQ(version_after("corp/ray:1.7.0"), "2.54.0");
  patch_spec(resource, judge::load_workload(resource)->rolling()->with_image("corp/ml:2.54.0", "").spec);
  EXPECT_EQ(version_after("corp/ml:2.50.0"), "2.50.0");
}

TEST(RayVersion, StopsAnImageThatLacksWhatItPromises) {
  const judge::Resource resource = running_example(ray::kind(), "ray");
  const auto workload = judge::load_workload(resource);
  EXPECT_FALSE(workload->rolling()->judge_images({{"head", "corp/ml:new", "versions 2.53.0 3.11.2"}}));
  EXPECT_THAT(workload->rolling()->judge_images({{"head", "corp/ml:old", "versions 2.52.1 3.11.2"}}).value().hint,
              HasSubstr("Set spec.rayVersion to 2.52.1"));
}

TEST(RayWorkers, FindTheHeadInAnyDomainAndOlderOnesStay) {
  judge::Resource resource =
      started(resource_of(ray::kind(), load_objects("examples/ray.yaml"), model::OperatorMode::Absent));
  for (api::Pod& pod : resource.snapshot.pods) {
    EXPECT_THAT(std::string(pod.spec.text()), Not(HasSubstr("cluster.local")));
    const std::string older =
        text::replace_all(std::string(pod.spec.text()), ".default.svc", ".default.svc.cluster.local");
    pod.spec = PackedJson::pack(Json::parse(older));
  }
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  for (const model::Member& member : reconciliation.assessment.sets.at(1).members) {
    EXPECT_THAT(member.differences, IsEmpty());
    EXPECT_THAT(reconciliation.assessment.sets.at(1).compare(*member.pod), IsEmpty());
  }
  EXPECT_EQ(restarts_after(resource, "{}"), 0);
}

}  // namespace sparkops::testing
