// Rollouts while people use the server.
#include "sim/servers.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/model/pause.hpp"
#include "support/rollout_fixture.hpp"

namespace sparkops::sim {
namespace {

class Handover : public Rollout {
 protected:
  void SetUp() override {
    on(Workload::Connect);
    command.settings.strategy = config::Strategy::Handover;
    cluster().auditor.forbids_outage = conditions().is_work_a_session = true;
  }
  Object stand_in() { return cluster().world.stand_in(); }
  void add_route() {
    cluster().add("ingresses", yaml("{metadata: {name: a}, spec: {defaultBackend: {service: {name: demo-server}}}}"));
  }
  /// The stand-in has a live session for good, and the rollout leaves it serving.
  std::string leave_stand_in() {
    add_route();
    conditions().stand_in_work_lasts = 24h;
    command.settings.drain_timeout = 2s;
    return succeeds("b");
  }
  void refuses_unless_asked_to_fall_back(const std::string& cause) {
    EXPECT_THAT(refuses("b"), AllOf(HasSubstr("there can be no handover"), HasSubstr(cause)));
    EXPECT_EQ(stand_in(), nullptr);
    command.settings.strategy = config::Strategy::PreferHandover;
    cluster().auditor.forbids_outage = false;
    EXPECT_THAT(succeeds("b"), AllOf(HasSubstr("it is restarted"), HasSubstr(cause)));
    EXPECT_THAT(cluster().tags(), ElementsAre("b", "b"));
  }
};

TEST_F(Handover, KeepsTheSwitchOfASelectorForEventsAndVerboseRuns) {
  EXPECT_THAT(succeeds("b"), Not(HasSubstr("clients go back")));
  std::string events;
  for (const Object& event : cluster().world.store.now().list("events"))
    events += json::text(event->body, "message") + "\n";
  EXPECT_THAT(events, HasSubstr("updated service/demo-server: clients go back to the server"));
}

TEST_F(Handover, AFullQuotaIsSaidFirst) {
  cluster().add("resourcequotas", yaml("{metadata: {name: few}, spec: {hard: {pods: 3}}, status: {used: {pods: 2}}}"));
  refuses_unless_asked_to_fall_back("pods would be 4 with a stand-in");
}

TEST_F(Handover, SoIsAVolumeWithOneWriter) {
  cluster().add("persistentvolumeclaims", yaml("{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}"));
  cluster().edit_spec(
      yaml("server: {template: {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}}"));
  refuses_unless_asked_to_fall_back("the claim \"data\"");
}

TEST_F(Handover, AndAFullNode) {
  conditions().nodes = {{.name = "one", .cpu = "50m"}};
  refuses_unless_asked_to_fall_back("there is no room for pod/demo-stand-in-");
}

TEST_F(Handover, AndADerbyMetastoreOnAVolumeThatBothWouldOpen) {
  cluster().edit_spec(yaml(R"({sparkConf: {spark.sql.catalogImplementation: hive},
                               server: {template: {spec: {volumes: [{name: d, nfs: {server: nas, path: /}}]}}}})"));
  refuses_unless_asked_to_fall_back("Derby lets only one server");
}

TEST_F(Handover, AStandInWhoseQueriesFailGetsNoClient) {
  conditions().fails_work = is_stand_in;
  EXPECT_THAT(refuses("b"), HasSubstr("the trial of the new server failed: a query fails"));
}

TEST_F(Handover, AStandInThatCrashesIsAFailedTrial) {
  EXPECT_THAT(refuses("crashes"), AllOf(HasSubstr("the trial of the new server failed"), HasSubstr("it cannot start")));
  EXPECT_EQ(stand_in(), nullptr);
}

TEST_F(Handover, BehindARouteNothingSwitchesWhileASessionIsLive) {
  add_route();
  conditions().work_lasts = 1h;
  command.settings.drain_timeout = 2s;
  EXPECT_THAT(refuses("b"),
              AllOf(Not(HasSubstr("sending new clients")), HasSubstr("session s1 of ana (last used 30s ago)")));
  cluster().world.timeline.sleep(5s);
  EXPECT_THAT(cluster().tags(), ElementsAre("a", "a"));
}

api::Object patched(const api::Object& service, const Json& patch) {
  Json body = service.body;
  body.merge_patch(patch);
  return api::decode_object(api::types::service, body);
}

TEST(PausedService, IsResumedAsItWasButForWhatOthersHaveChanged) {
  const auto open = api::decode_object(api::types::service, yaml(R"({metadata: {name: lake}, spec: {ports: [
      {name: grpc, port: 80, targetPort: connect, nodePort: 30080}, {name: ui, port: 4040, targetPort: 4040}]}})"));
  api::Object paused = patched(open, model::patch_to_pause(open, "u1"));
  paused = patched(paused, model::patch_to_pause(paused, "u1"));
  EXPECT_EQ(paused.meta.annotation(api::keys::paused),
            R"({"for":"u1","targetPorts":{"grpc":"connect","ui":4040},"version":1})");
  EXPECT_EQ(paused.body["spec"]["ports"][0]["targetPort"], 2);
  EXPECT_TRUE(model::is_paused_for(paused, "u1"));
  EXPECT_FALSE(model::is_paused_for(paused, "u2"));

  const api::Object resumed = patched(paused, model::patch_to_resume(paused));
  EXPECT_EQ(resumed.body["spec"], open.body["spec"]);
  EXPECT_FALSE(model::is_paused_for(resumed, "u1"));

  paused.body["spec"]["ports"][0]["targetPort"] = 1;  // As `expose` seals a route.
  EXPECT_EQ(patched(paused, model::patch_to_resume(paused)).body["spec"]["ports"][0]["targetPort"], 1);
}

TEST_F(Handover, ElsewhereItSwitchesFirstAndAnyLaterRunFinishes) {
  conditions().work_lasts = 1h;
  command.settings.drain_timeout = 2s;
  EXPECT_THAT(fails("b"), HasSubstr("The stand-in pod/demo-stand-in-"));
  EXPECT_EQ(cluster().revisions().back()["outcome"], "Interrupted");
  EXPECT_EQ(cluster().first_pods_left(), 2);
  conditions().work_lasts = {};
  command = {};
  succeeds();
  EXPECT_THAT(cluster().tags(), ElementsAre("b", "b"));
}

TEST_F(Handover, IsTheDefaultAndIsTheOnlyTrial) {
  command = {};
  const std::string said = succeeds("b");
  EXPECT_THAT(said, HasSubstr("trying the new server, as a stand-in"));
  EXPECT_EQ(said.find("trying"), said.rfind("trying"));
  EXPECT_THAT(cluster().world.store.now().list("jobs"), IsEmpty());
}

TEST_F(Handover, ANetworkPolicyThatWouldNotCoverTheStandInRulesItOut) {
  cluster().add("networkpolicies",
                yaml("{metadata: {name: guard}, spec: {podSelector: {matchLabels: {spark-role: connect-server}}}}"));
  refuses_unless_asked_to_fall_back("the NetworkPolicy guard");
}

TEST_F(Handover, AStreamStopsItBeforeAnythingIsStored) {
  conditions().is_work_a_session = false;
  conditions().work_lasts = 1h;
  command.settings.drain_timeout = 2s;
  EXPECT_THAT(refuses("b"), AllOf(HasSubstr("1 streaming query"), Not(HasSubstr("sending new clients"))));
  EXPECT_EQ(stand_in(), nullptr);
}

TEST_F(Handover, AHandBackThatFindsNoMomentIsNoFailure) {
  leave_stand_in();
  EXPECT_THAT(cluster().runs().back().result.value().message, HasSubstr("the stand-in serves on"));
  EXPECT_EQ(cluster().revisions().back()["outcome"], "Succeeded");
  conditions().stand_in_work_lasts = 0s;
  succeeds();
  EXPECT_THAT(cluster().tags(), ElementsAre("b", "b"));
}

TEST_F(Handover, ButItIsWhereTheStandInHasAnOlderSpec) {
  leave_stand_in();
  EXPECT_THAT(fails("c"), HasSubstr("work is still running"));
  EXPECT_EQ(cluster().revisions().back()["outcome"], "Interrupted");
}

TEST_F(Handover, AStandInThatIsLeftComesBackAndKeepsItsClients) {
  leave_stand_in();
  cluster().auditor.forbids_outage = false;
  const Object first = stand_in();
  cluster().world.store.remove(first);
  cluster().world.timeline.sleep(15s);
  ASSERT_NE(stand_in(), nullptr);
  EXPECT_NE(stand_in()->uid, first->uid);
  cluster().auditor.forbids_outage = true;
  conditions().stand_in_work_lasts = 0s;
  EXPECT_THAT(succeeds(), HasSubstr("sending new clients to pod/demo-server"));
  EXPECT_THAT(cluster().world.store.now().list("jobs"), IsEmpty());
}

TEST_F(Handover, OneThatDiesWhileARunWaitsForItDoesNotComeBack) {
  cluster().auditor.forbids_outage = false;
  conditions().stand_in_work_lasts = 24h;
  World& world = cluster().world;
  world.timeline.after(1min, [&] { world.store.remove(stand_in()); });
  succeeds("b");
  world.timeline.sleep(15s);
  EXPECT_THAT(cluster().tags(), ElementsAre("b", "b"));
}

TEST_F(Handover, TheBarePodOfVersion1IsHandedBackFrom) {
  leave_stand_in();
  World& world = cluster().world;
  world.store.patch(stand_in(), {{"metadata", {{"ownerReferences", {owner_reference(*world.resource())}}}}}, "");
  world.store.erase(world.store.now().list("jobs").at(0));
  conditions().stand_in_work_lasts = 0s;
  EXPECT_THAT(succeeds(), HasSubstr("deleted pod/demo-stand-in"));
  EXPECT_THAT(cluster().tags(), ElementsAre("b", "b"));
}

TEST_F(Rollout, WhatEndedIsInTheLastLineTheResultAndTheHistory) {
  for (const Workload workload : {Workload::Connect, Workload::Apache, Workload::Deployment}) {
    on(workload);
    command.settings.strategy = config::Strategy::Restart;
    const std::string idle = "session s1 of ana (last used 20m ago)";
    const rollout::Result result = roll("b").result.value();
    EXPECT_THAT(result.message, HasSubstr("; it ended " + idle));
    EXPECT_THAT(result.ended, ElementsAre(idle));
    EXPECT_EQ(cluster().revisions().back()["ended"], Json::array({idle}));
  }
}

TEST_F(Rollout, ForceNamesWhatItEndsEvenIfTheRunThenFails) {
  on(Workload::Ray);
  conditions().work_lasts = 1h;
  conditions().crashes = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
  command.options.force = true;
  EXPECT_THAT(fails("b"), HasSubstr("It ended job train."));
  EXPECT_EQ(cluster().revisions().at(1)["ended"], Json::array({"job train"}));
}

TEST_F(Rollout, ASessionIdleOfZeroIgnoresALiveSession) {
  on(Workload::Apache);
  conditions().is_work_a_session = true;
  conditions().work_lasts = 1h;
  command.settings.drain_timeout = 2s;
  EXPECT_THAT(refuses("b"), HasSubstr("--session-idle"));
  command.settings.session_idle = 0s;
  EXPECT_THAT(roll("b").result.value().ended, ElementsAre("session s1 of ana (last used 30s ago)"));
}

TEST_F(Handover, TheStandInServesThroughARollback) {
  conditions().crashes = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
  command.options.rollback_on_failure = true;
  EXPECT_THAT(fails("b"), HasSubstr("is back"));
  EXPECT_THAT(cluster().tags(), ElementsAre("a", "a"));
}

TEST_F(Handover, ARollbackWhoseStandInFailsNamesBothCausesAndTheWayBack) {
  cluster().auditor.forbids_outage = false;
  command.options.settle = 1min;
  conditions().crashes = [](const Version& pod) { return is_stand_in(pod) && image_of(pod).ends_with(":a"); };
  World& world = cluster().world;
  world.timeline.after(50s, [&] {
    Json containers = json::at(world.servers().front()->body, "status.containerStatuses");
    containers[0]["restartCount"] = 1;
    world.store.patch(world.servers().front(), {{"status", {{"containerStatuses", containers}}}}, "");
  });
  EXPECT_THAT(fails("b"), AllOf(HasSubstr("the rollout failed (it did not stay up for 1m"),
                                HasSubstr("its rollback to revision 1 stopped: the trial of the new server failed"),
                                HasSubstr("--to-revision 1` goes back")));
  EXPECT_EQ(stand_in(), nullptr);
}

TEST_F(Handover, AKilledRunsStandInOfAnotherSpecIsNoTrial) {
  strike(InjectedFault::Kill, "patch services");
  roll("b");
  EXPECT_THAT(refuses("crashes"), HasSubstr("the trial of the new server failed"));
}

TEST_F(Handover, AServiceOfSomeoneElsesNeverLeadsToBoth) {
  cluster().edit_spec(yaml("server: {template: {metadata: {labels: {app: lake, tier: gold}}}}"));
  cluster().add("services", yaml("{metadata: {name: lake}, spec: {selector: {app: lake}}}"));
  strike(InjectedFault::Kill, "patch services");
  roll();
  EXPECT_EQ(stand_in()->label("app"), "");
  EXPECT_EQ(stand_in()->label("tier"), "gold");
}

TEST_F(Rollout, OnlyASparkConnectHandsOverAndRayTakesNoNotice) {
  on(Workload::Apache);
  command.settings.strategy = config::Strategy::Handover;
  EXPECT_THAT(refuses("b"), HasSubstr("only a SparkConnect"));
  on(Workload::Ray);
  command.settings.strategy = config::Strategy::Handover;
  succeeds("b");
}

class LateWork : public Rollout {
 protected:
  void start(Workload workload, Duration lasts) {
    on(workload);
    cluster().auditor.protects_late_work = conditions().is_work_a_session = true;
    conditions().late_work_lasts = lasts;
  }
  bool is_held() {
    return json::at(cluster().world.resource()->body, "metadata.annotations").contains(api::keys::held);
  }
  bool has_old_pod() {
    const World& world = cluster().world;
    return std::ranges::any_of(world.store.now().list("pods"),
                               [&](const Object& pod) { return is_server(*pod) && world.was_there_at_first(*pod); });
  }
};

TEST_F(LateWork, IsWaitedForAndTheOldServerIsGoneAtTheEnd) {
  for (const Workload workload : {Workload::RollingDeployment, Workload::RayService}) {
    start(workload, 30s);
    succeeds("b");
    EXPECT_GE(elapsed(), 30s);
    EXPECT_FALSE(has_old_pod());
    EXPECT_FALSE(is_held());
  }
}

TEST_F(LateWork, ThatOutlastsTheRunKeepsItsServerUntilTheNext) {
  for (const Workload workload : {Workload::RollingDeployment, Workload::RayService}) {
    start(workload, 5min);
    command.settings.drain_timeout = 2s;
    EXPECT_THAT(fails("b"), HasSubstr("The old server is kept"));
    EXPECT_EQ(cluster().revisions().back()["outcome"], "Interrupted");
    cluster().world.timeline.sleep(5min);
    EXPECT_TRUE(has_old_pod());
    succeeds("c");
    EXPECT_FALSE(has_old_pod());
    EXPECT_FALSE(is_held());
  }
}

TEST_F(LateWork, KeepsItsServerThoughTheRunIsKilledAsItStoresTheSpec) {
  for (const Workload workload : {Workload::RollingDeployment, Workload::RayService}) {
    start(workload, 10min);
    World& world = cluster().world;
    command.faults = [](int, const Call& call) {
      const bool stores =
          call.verb == "patch" && !call.is_dry_run() && text::contains(json::member(call.body, "spec").dump(), ":b\"");
      return stores ? std::optional(InjectedFault::Kill) : std::nullopt;
    };
    EXPECT_TRUE(roll("b").was_killed());
    world.timeline.sleep(9min);
    EXPECT_TRUE(has_old_pod());
    succeeds();
    EXPECT_FALSE(has_old_pod());
    EXPECT_FALSE(spec().contains("paused"));
  }
}

TEST_F(LateWork, KeepsTheServiceOfARouteOnTheOldServer) {
  start(Workload::RollingDeployment, 30s);
  World& world = cluster().world;
  const Json selector = json::at(spec(), "selector.matchLabels");
  cluster().add("services", {{"metadata", {{"name", "by-hand"}}}, {"spec", {{"selector", selector}}}});
  cluster().add("ingresses", yaml("{metadata: {name: a}, spec: {defaultBackend: {service: {name: by-hand}}}}"));
  const auto selected = [&] { return json::at(world.store.now().get("services", "by-hand")->body, "spec.selector"); };
  const std::string old_hash = world.servers().front()->label(template_hash_label);
  Json meanwhile;
  world.timeline.after(25s, [&] { meanwhile = selected(); });
  succeeds("b");
  EXPECT_EQ(meanwhile[template_hash_label], old_hash);
  EXPECT_EQ(selected(), selector);
}

TEST_F(LateWork, ARollbackLeavesTheHeldServerWhereItIs) {
  start(Workload::RollingDeployment, 0s);
  conditions().crashes = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
  EXPECT_THAT(fails("b"), HasSubstr("is back"));
  EXPECT_TRUE(has_old_pod());
  EXPECT_FALSE(is_held());
}

TEST_F(LateWork, AReadyServerThatCannotWorkNeverCostsTheOldOne) {
  start(Workload::RollingDeployment, 0s);
  conditions().fails_work = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
  command.options.rollback_on_failure = false;
  EXPECT_THAT(fails("b"), HasSubstr("it cannot work"));
  EXPECT_TRUE(has_old_pod());
  command.options.undo_to = 0;
  succeeds();
  EXPECT_THAT(cluster().tags(), Each("a"));
  EXPECT_FALSE(is_held());
}

class BusyWorkers : public Rollout {
 protected:
  void SetUp() override {
    on(Workload::Ray);
    conditions().work_lasts = 1h;
    command.options = {.plan = {.group = "cpu"}, .preflight = rollout::Preflight::None};
    command.settings.drain_timeout = 5s;
  }
};

TEST_F(BusyWorkers, WhatWouldBeLostBlocksByNameBeforeAnyDrain) {
  conditions().actor_lasts = 1h;
  EXPECT_THAT(refuses("b"), HasSubstr("detached actor keeper, on pod/demo-cpu-worker"));
  EXPECT_THAT(cluster().world.drained, IsEmpty());
  command.options.end_actors = {"other"};
  EXPECT_THAT(refuses("b"), HasSubstr("--end-actors"));
}

TEST_F(BusyWorkers, AnActorThatWasLetGoIsNamedAsEnded) {
  conditions().actor_lasts = 1h;
  command.options.force = true;
  EXPECT_THAT(roll("b").result.value().ended, ::testing::Contains("detached actor keeper"));
}

TEST_F(BusyWorkers, WithNoRightToATunnelAllWorkIsWaitedFor) {
  conditions().lacking_rights = {"get pods/portforward"};
  EXPECT_THAT(refuses("b"), AllOf(HasSubstr("the head cannot drain a single worker"), HasSubstr("Ray job train")));
  conditions().work_lasts = {};
  succeeds("b");
}

TEST_F(BusyWorkers, ASuccessorThatFailsCostsNoWorker) {
  command.options.plan = {.group = "cpu", .max_unavailable = {0}, .max_surge = {1, false}};
  cluster().auditor.fewest_workers = 2;
  command.options.rollback_on_failure = false;
  fails("missing");
  EXPECT_EQ(cluster().first_pods_left(), 3);
  command.options.undo_to = 0;
  succeeds();
  EXPECT_THAT(cluster().tags(), ElementsAre("a", "a", "a"));
}

TEST_F(BusyWorkers, ASurgeNeedsRoomAndNoAutoscaler) {
  command.options = {.plan = {.group = "cpu", .max_unavailable = {0}, .max_surge = {1, false}}};
  cluster().add("resourcequotas", yaml("{metadata: {name: few}, spec: {hard: {pods: 3}}, status: {used: {pods: 3}}}"));
  EXPECT_THAT(refuses("b"), HasSubstr("pods would be 4 during the surge"));
  cluster().edit_spec({{"enableInTreeAutoscaling", true}});
  EXPECT_THAT(refuses("b"), HasSubstr("group cpu cannot surge, because Ray's autoscaler"));
}

TEST_F(Rollout, ALostApplicationIsNamedRecordedAndRestoredLater) {
  const auto record = [&] {
    return json::text(
        json::member(json::at(cluster().world.resource()->body, "metadata.annotations"), api::keys::lost_applications));
  };
  on(Workload::Ray);
  conditions().has_application = true;
  command.options.preflight = rollout::Preflight::None;
  command.settings.drain_timeout = 0s;
  EXPECT_THAT(refuses("b"), HasSubstr("a new head loses the Serve application greeter"));
  EXPECT_EQ(record(), "");
  command.options.force = true;
  EXPECT_THAT(succeeds("b"), HasSubstr("the cluster has lost the Serve application greeter"));
  EXPECT_THAT(record(), HasSubstr("greeter"));
  command = {.options = {.restore_serve = true}};
  succeeds();
  EXPECT_TRUE(has_application(cluster().world, *cluster().world.servers().front()));
  EXPECT_EQ(record(), "");
  EXPECT_EQ(cluster().world.store.now().list("secrets").size(), 1U);
}

TEST_F(Rollout, WhoeverFinishesARestoringRunRestores) {
  on(Workload::Ray);
  conditions().has_application = true;
  command.options = {.preflight = rollout::Preflight::None, .restore_serve = true};
  strike(InjectedFault::Kill, "create pods/eviction");
  roll("b");
  command = {};
  succeeds();
  EXPECT_TRUE(has_application(cluster().world, *cluster().world.servers().front()));
}

TEST_F(Rollout, AServerThatIsRestartedWhileItSettlesFailsTheRevision) {
  on(Workload::Connect);
  command.options = {.preflight = rollout::Preflight::None, .settle = 1min};
  World& world = cluster().world;
  world.timeline.after(40s, [&] {
    Json containers = json::at(world.servers().front()->body, "status.containerStatuses");
    containers[0]["restartCount"] = 1;
    world.store.patch(world.servers().front(), {{"status", {{"containerStatuses", containers}}}}, "");
  });
  EXPECT_THAT(fails("b"), HasSubstr("it did not stay up for 1m: pod/demo-server was restarted"));
  EXPECT_EQ(cluster().revisions().at(1)["outcome"], "Failed");
  EXPECT_THAT(cluster().tags(), Each("a"));
}

TEST_F(Rollout, AQuietMomentOfAThirdOfASecondIsCaught) {
  on(Workload::Connect);
  conditions().server_says = [&](int, const std::string& path) -> std::optional<kube::Response> {
    if (path != "/connect/" || elapsed() % 7s > 6667ms) return std::nullopt;
    return kube::Response{200, {}, "<html>0 session(s) are online, running 1 Request(s)</html>"};
  };
  command.options.preflight = rollout::Preflight::None;
  command.settings.drain_timeout = 7s;
  succeeds("b");
}

}  // namespace
}  // namespace sparkops::sim
