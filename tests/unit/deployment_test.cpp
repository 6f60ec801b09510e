#include <random>

#include "kinds/deployment/command.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/deployment.hpp"
#include "support/delegated.hpp"

namespace sparkops::testing {
namespace {

const std::string rolled_out = "{observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}";

void add_server_pod(judge::Resource& server, const std::string& hash, const Json& pod_spec) {
  add_running_pod(server, "lake-" + hash, {{"app", "lake"}, {"pod-template-hash", hash}}, pod_spec).meta.owners = {
      {"apps/v1", "ReplicaSet", "lake-" + hash, hash}};
}

judge::Resource plain_server(const std::string& status = rolled_out) {
  judge::Resource server = with_status(deployment::deployment_kind(), "deployment", status);
  add_child(server, api::types::config_map, "lake", load_objects("examples/deployment.yaml").at(2));
  add_server_pod(server, "one", json::at(server.snapshot.spec(), "template.spec"));
  return server;
}

/// Its pods, from the first, are of these revisions. The stored template is "new".
judge::Resource stateful_set(const std::vector<std::string>& revisions) {
  Json manifest = load_objects("examples/deployment.yaml").back();
  manifest["kind"] = "StatefulSet";
  manifest["spec"].erase("strategy");
  manifest["spec"].update({{"replicas", revisions.size()}, {"updateStrategy", {{"type", "RollingUpdate"}}}});
  manifest["status"] = {{"observedGeneration", 1},
                        {"updateRevision", "new"},
                        {"replicas", revisions.size()},
                        {"availableReplicas", revisions.size()}};
  judge::Resource server = resource_of(deployment::stateful_set_kind(), {manifest}, model::OperatorMode::Present);
  for (const std::string& revision : revisions) {
    add_running_pod(server, "lake-" + std::to_string(server.snapshot.pods.size()),
                    {{"controller-revision-hash", revision}}, json::at(manifest, "spec.template.spec"))
        .meta.owners = {{"apps/v1", "StatefulSet", "lake", server.snapshot.wanted.meta.uid}};
  }
  return server;
}

struct ClosedPorts final : model::PodAccess {
  std::string account_token(const api::Pod& /*pod*/) override { return {}; }
  model::CallReply call(const api::Pod& /*pod*/, const model::PodCall& /*call*/) override { return {}; }
  std::string logs(const api::Pod& /*pod*/, const std::string& /*container*/) override { return {}; }
  std::optional<std::string> secret(const std::string& /*ns*/, const std::string& /*name*/,
                                    const std::string& /*key*/) override {
    return {};
  }
  model::PodReply get(const api::Pod& /*pod*/, model::Port /*port*/, const std::string& /*path*/,
                      const StringMap& /*headers*/, Duration /*timeout*/) override {
    return {model::PodReply::Outcome::Closed};
  }
};

}  // namespace

TEST(PlainServer, IsKnownByItsCommandAlone) {
  const auto is_known = [](const std::string& container) {
    return deployment::deployment_kind().recognises(
        yaml("{spec: {template: {spec: {containers: [{name: proxy}, " + container + "]}}}}"));
  };
  EXPECT_TRUE(is_known("{args: [/opt/spark/sbin/start-connect-server.sh]}"));
  EXPECT_TRUE(is_known("{command: [sh, -c, 'cd /opt/spark; ./sbin/start-thriftserver.sh; tail -f logs/*']}"));
  EXPECT_TRUE(is_known("{args: [driver, --class, org.apache.spark.sql.connect.service.SparkConnectServer]}"));
  EXPECT_FALSE(is_known("{name: spark-connect, image: spark, ports: [{containerPort: 15002}]}"));
  EXPECT_FALSE(
      is_known("{args: [start-history-server.sh], lifecycle: {preStop: {exec: {command: [start-thriftserver.sh]}}}}"));
}

TEST(PlainServer, ReadsItsCommandHoweverItIsWritten) {
  std::mt19937 random(18);
  const auto pick = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 300; ++round) {
    const std::string port = std::to_string(random() % 65'536);
    const std::string master = pick({"", "k8s://https://api", "$(MASTER)"});
    std::vector<std::string> words{"/opt/spark/sbin/start-connect-server.sh", "--conf",
                                   "spark.ui.port=" + pick({port, "$(PORT)", "${PORT}", "$PORT"})};
    if (!master.empty()) words.insert(words.end(), {"--master", master});
    Json container = {{"env", {{{"name", "PORT"}, {"value", port}}}}, {"args", words}};
    if (random() % 2 == 0) {
      const std::string quote = pick({"", "'", "\""});
      words[2] = quote + words[2] + quote;
      container.update(
          {{"command", {"bash", "-c"}}, {"args", {"exec " + text::join(words, pick({" ", "  ", " \\\n  "}))}}});
    }
    const deployment::Command command = deployment::read_command(container);
    ASSERT_EQ(command.conf.at("spark.ui.port"), port) << container;
    ASSERT_EQ(spark::setting(command.conf, "spark.master"), master) << container;
    const spark::Conf settings{{"spark.app.id", "$(UID)"}, {"spark.ui.port", "1"}};
    const spark::Conf edited = deployment::read_command(deployment::with_settings(container, command, settings)).conf;
    ASSERT_TRUE(std::ranges::includes(edited, settings)) << container;
    ASSERT_EQ(spark::setting(edited, "spark.master"), master) << container;
  }
}

TEST(PlainServer, TakesItsPortsFromItsMountedFileOrSaysThatItGuesses) {
  judge::Resource server = plain_server();
  EXPECT_EQ(judge::reconcile(server).endpoints.at(1).port, 4050);
  server.snapshot.children.clear();
  const judge::Reconciliation reconciliation = judge::reconcile(server);
  EXPECT_THAT(reconciliation.endpoints.at(1).port_guess.why, HasSubstr("/conf/spark.properties"));
  EXPECT_TRUE(reconciliation.workload->rolling()->trials(reconciliation.desired, {"server"}).server.is_null());
}

TEST(PlainServer, IsNotTakenForIdleBecauseItsPortsRefuse) {
  judge::Resource server = plain_server();
  ClosedPorts access;
  api::Pod& pod = server.snapshot.pods.at(0);
  EXPECT_EQ(judge::load_workload(server)->running_work(access, pod, {}).state, model::Work::State::Unknown);
  pod.ready = false;
  pod.ready_changed = Time(std::chrono::seconds(1));
  pod.containers = {{.name = json::text(pod.container(""), "name"), .started = Time(std::chrono::seconds(2))}};
  EXPECT_EQ(judge::load_workload(server)->running_work(access, pod, {}).state, model::Work::State::None);
}

TEST(PlainServer, MovesItsExecutorsImageAndTriesAServerThatStartsOneOfItsOwn) {
  judge::Resource server = plain_server();
  judge::edit_spec(server, judge::load_workload(server)->rolling()->with_image("new:1", "").spec);
  EXPECT_THAT(server.snapshot.spec().dump(), Not(HasSubstr("lab.test/spark:a")));
  const judge::Reconciliation reconciliation = judge::reconcile(server);
  EXPECT_EQ(reconciliation.plan.restarts(), 1U);
  EXPECT_THAT(reconciliation.workload->rolling()->trials(reconciliation.desired, {"server"}).server.dump(),
              ::testing::AllOf(HasSubstr("k8s://"), HasSubstr("--conf spark.executor.instances=1 "),
                               HasSubstr("--conf spark.kubernetes.driver.pod.name=$(SPARKOPS_POD_NAME)")));
}

TEST(PlainServer, IsNotMovedWithoutItsExecutors) {
  const auto moving = [](const std::string& words, const std::string& image) {
    const judge::Resource server =
        with_edit(plain_server(),
                  "{template: {spec: {containers: [{name: server, image: 'spark:4.0.1', args: ['" + words + "']}]}}}");
    return error_of([&] { std::ignore = judge::load_workload(server)->rolling()->with_image(image, ""); });
  };
  const std::string start = "start-connect-server.sh --master k8s://api --conf spark.kubernetes.container.image=";
  EXPECT_EQ(moving(start + "spark:4.0.1", "spark:4.1.2"), "");
  EXPECT_EQ(moving(start + "own:4.1.2", "spark:4.1.2"), "");
  EXPECT_THAT(moving(start + "own:4.0.1", "spark:4.1.2"), HasSubstr("the executors stay on own:4.0.1"));
  EXPECT_THAT(moving(start + "$IMAGE", "spark:4.1.2"), HasSubstr("cannot be read"));
  EXPECT_THAT(moving("start-connect-server.sh --master spark://master", "spark:4.1.2"), HasSubstr("their own master"));
  EXPECT_THAT(moving("./wrapper.sh", "spark:4.1.2"), HasSubstr("cannot be read"));
  EXPECT_EQ(moving("./wrapper.sh", "spark:4.0.1-mended"), "");
  EXPECT_EQ(moving("./wrapper.sh --master local[2]", "spark:4.1.2"), "");
}

TEST(PlainServer, ShowsAnEditOfItsMountedSettings) {
  judge::Resource server = plain_server();
  server.snapshot.pods.at(0).containers = {{.name = "server", .started = now() - std::chrono::hours(1)}};
  EXPECT_EQ(judge::reconcile(server).plan.verdict, model::Verdict::Same);
  server.snapshot.children.begin()->second->meta.writers = {{.time = now(), .data = {"spark.properties"}}};
  EXPECT_EQ(judge::reconcile(server).plan.doubts.at(0).change.field, "configmap/lake");
  server.snapshot.follows_references = true;
  EXPECT_FALSE(judge::reconcile(server).plan.in_sync());
  EXPECT_EQ(judge::reconcile(server).plan.restarts(), 0U);
}

TEST(PlainServer, KnowsThriftOverHttpFromEitherFile) {
  const std::vector<Json> objects = load_objects("tests/kinds/thrift-http-mode-url.yaml");
  judge::Resource server = resource_of(deployment::deployment_kind(), objects, model::OperatorMode::Present);
  EXPECT_NE(judge::reconcile(server).endpoints.front().port_guess.why, "");
  std::string site;
  for (const auto& [key, value] : StringMap{{"transport.mode", "http"}, {"thrift.http.path", "sql"}})
    site += "<property><name>hive.server2." + key + "</name><value>" + value + "</value></property>";
  for (const Json& map : {objects.front(), Json{{"data", {{"hive-site.xml", site}}}}}) {
    add_child(server, api::types::config_map, "sql-conf", map);
    const model::Endpoint thrift = judge::reconcile(server).endpoints.front();
    EXPECT_EQ(
        (route::Address{.endpoint = thrift.name, .host = "localhost", .port = thrift.port, .path = thrift.base_path}
             .url()),
        "jdbc:hive2://localhost:10001/;transportMode=http;httpPath=sql");
  }
}

TEST(PlainServer, OverlapsOnlyWhereKubernetesKeepsTheOldPod) {
  for (const auto& [numbers, overlaps] : std::map<std::string, bool>{{"maxSurge: 25%, maxUnavailable: 25%", true},
                                                                     {"maxSurge: 1, maxUnavailable: 0", true},
                                                                     {"maxSurge: 0%, maxUnavailable: 1", false},
                                                                     {"maxSurge: 1, maxUnavailable: 1", false},
                                                                     {"maxSurge: 1, maxUnavailable: 100%", false}}) {
    const judge::Resource server =
        with_edit(plain_server(), "{strategy: {type: RollingUpdate, rollingUpdate: {" + numbers + "}}}");
    EXPECT_EQ(judge::reconcile(server).controller()->overlaps, overlaps) << numbers;
  }
}

TEST(PlainServer, ABrakeIsReadAsLiftedAndShowsAsUnfinished) {
  judge::Resource server = stateful_set({"old", "old"});
  const Json spec = server.snapshot.spec();
  const model::Brake brake = judge::reconcile(server).controller()->brake.value();
  EXPECT_EQ(json::integer(brake.set, "updateStrategy.rollingUpdate.partition"), 2);

  api::Object braked = server.snapshot.stored.value();
  braked.body["spec"].merge_patch(brake.set);
  braked.meta.annotations[api::keys::brake] = R"({"version":1,"lift":{"updateStrategy":{"rollingUpdate":null}}})";
  EXPECT_EQ(json::parse_or_null(braked.meta.annotation(api::keys::brake))["lift"], brake.lift);
  judge::set_stored(server.snapshot, braked);
  EXPECT_EQ(server.snapshot.spec(), spec);
  EXPECT_THAT(state_of(server), HasSubstr("Stale: statefulset/lake: a rollout has stopped Kubernetes"));
  server = stateful_set({"old"});
  EXPECT_FALSE(judge::reconcile(server).controller()->brake);
}

TEST(PlainServer, AStatefulSetsTurnIsDueOnlyWhenKubernetesWouldTakeIt) {
  judge::Resource server = stateful_set({"old", "old", "new"});
  const auto turn = [&] { return judge::reconcile(server).controller()->next_turn.value(); };
  EXPECT_EQ(turn().pod->meta.name, "lake-1");
  EXPECT_EQ(turn().last_successor->meta.name, "lake-2");
  EXPECT_EQ(json::integer(turn().release, "updateStrategy.rollingUpdate.partition"), 1);
  EXPECT_TRUE(turn().is_due);
  server.snapshot.pods.back().ready = false;
  EXPECT_FALSE(turn().is_due);
  server.snapshot.pods.pop_back();
  EXPECT_FALSE(turn().is_due);
  server = stateful_set({"new", "new"});
  EXPECT_FALSE(judge::reconcile(server).controller()->next_turn);
}

TEST(PlainServer, KnowsWhereNoBrakeHoldsTheLaterServers) {
  const auto hint = [](const judge::Resource& server) {
    return judge::reconcile(server).controller()->unguarded_turns.value_or(model::Refusal()).hint;
  };
  EXPECT_THAT(hint(with_edit(stateful_set({"new", "new", "new"}), "{replicas: 1}")), HasSubstr("one at a time"));
  EXPECT_EQ(hint(with_edit(stateful_set({"new", "new", "new"}), "{replicas: 2}")), "");
  judge::Resource server = plain_server();
  patch_spec(server,
             yaml("{replicas: 2, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}"));
  const std::string new_template = "template: {metadata: {annotations: {a: b}}}";
  EXPECT_THAT(hint(with_edit(server, "{" + new_template + "}")), HasSubstr("maxSurge of 1"));
  EXPECT_EQ(hint(with_edit(server, "{strategy: {rollingUpdate: {maxSurge: 1}}, " + new_template + "}")), "");
}

TEST(PlainServer, RefusesWhatMustNeverBeWritten) {
  const std::string new_template = "template: {metadata: {annotations: {a: b}}}";
  EXPECT_THAT(refusals_of(with_edit(plain_server(), "{replicas: 2}")), HasSubstr("past one replica"));
  EXPECT_THAT(refusals_of(with_edit(plain_server(), "{paused: true, " + new_template + "}")), HasSubstr("spec.paused"));
  judge::Resource owned = plain_server();
  owned.snapshot.wanted.meta.owners = {{"spark.stackable.tech/v1alpha1", "SparkConnectServer", "lake", "uid"}};
  EXPECT_THAT(refusals_of(with_edit(owned, "{" + new_template + "}")),
              HasSubstr("SparkConnectServer \"lake\" owns it"));
  const judge::Resource stopped = with_edit(plain_server(), "{replicas: 0}");
  EXPECT_EQ(judge::reconcile(stopped).plan.restarts(), 1U) << "it is drained first";
}

TEST(PlainServer, KeepsClientsOnTheOldPodWhileTheNewOneIsNotReady) {
  judge::Resource server =
      plain_server("{observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1}");
  patch_spec(server, judge::load_workload(server)->rolling()->with_image("new:1", "").spec);
  add_server_pod(server, "two", json::at(server.snapshot.spec(), "template.spec"));
  server.snapshot.pods.back().ready = false;
  const judge::Reconciliation reconciliation = judge::reconcile(server);
  EXPECT_EQ(reconciliation.server()->meta.name, "lake-one");
  EXPECT_EQ(reconciliation.servers().stale_count(), 1);
  EXPECT_TRUE(state_of(server).starts_with("RollingOut")) << state_of(server);
}

}  // namespace sparkops::testing
