#include "sparkops/kinds/connect.hpp"
#include "kinds/connect/arguments.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/view/plan.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

judge::Resource connect_case(const std::string& file, model::OperatorMode mode = model::OperatorMode::Absent,
                             std::string_view name = {}) {
  return resource_of(connect::kind(), load_objects("tests/cases/" + file + ".yaml"), mode, name);
}

judge::Resource made_by_the_operator() {
  return resource_of(connect::kind(), load_objects(captured_path("connect")), model::OperatorMode::Present);
}

}  // namespace

TEST(ConnectDrift, SeesNoneInWhatTheOperatorMadeAndEveryEdit) {
  REQUIRE_CAPTURE(captured_path("connect"));
  judge::Resource fresh = made_by_the_operator();
  // The server makes the executors, and none ran for the capture.
  api::Pod executor = started(fresh).snapshot.pods.at(1);
  executor.meta.owners.at(0).uid = fresh.snapshot.pods.at(0).meta.uid;
  fresh.snapshot.pods.push_back(std::move(executor));
  EXPECT_EQ(restarts_after(fresh, "{}"), 0);
  EXPECT_EQ(restarts_after(fresh, "{sparkVersion: 4.1.3}"), 0);
  for (const char* edit :
       {"{image: lab.test/spark:b}", "{sparkConf: {spark.sql.shuffle.partitions: null}}", "{sparkConf: {a: b}}",
        "{server: {memory: 2g}}", "{server: {cores: 2}}", "{executor: {instances: 2}}", "{executor: {template: null}}",
        "{server: {template: {spec: {nodeSelector: {a: b}}}}}",
        "{executor: {template: {spec: {containers: [{name: spark-kubernetes-executor}]}}}}"}) {
    EXPECT_EQ(restarts_after(fresh, edit), 2) << edit;
  }
}

TEST(ConnectPreflight, ObjectsToASettingThatAnOlderOperatorsShellWouldBreak) {
  REQUIRE_CAPTURE(captured_path("connect"));
  judge::Resource current = made_by_the_operator();
  current.snapshot.pods.at(0).phase = api::PodPhase::Running;
  // Before 2.6, the operator joined the same words into one command. The slow tests run the real one.
  judge::Resource older = current;
  change_pod(older.snapshot.pods[0], [](Json& pod) {
    Json& container = pod["spec"]["containers"][0];
    container["args"] = Json::array({"start-connect-server.sh " + text::join(json::strings(container, "args"), " ")});
  });
  const auto objects_to = [](judge::Resource resource, const char* value) {
    patch_spec(resource, {{"sparkConf", {{"spark.a", value}}}});
    return judge::reconcile(resource).assessment.objection.has_value();
  };
  for (const char* value : {"-Da -Db", "a|b", "(?i)a", "it's", "a\nb", "a&b=c", "a\\", "$(a b)"}) {
    EXPECT_TRUE(objects_to(older, value)) << value;
    EXPECT_FALSE(objects_to(current, value)) << value;
  }
  for (const char* value : {"", "s3a://b/*", "'-Da -Db'", "\"a|b\"", "a\\ b", "$(TOKEN)", "a[0],{b}"})
    EXPECT_FALSE(objects_to(older, value)) << value;
}

TEST(ConnectCases, EmptyContainers) {
  const judge::Resource resource = connect_case("sc-01-sdk-empty-containers");
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  const Json& containers = reconciliation.desired.pods[0].pod["spec"]["containers"];
  ASSERT_EQ(containers.size(), 1);
  EXPECT_EQ(containers[0]["name"], "spark-kubernetes-driver");
  EXPECT_EQ(containers[0]["resources"], yaml("{requests: {cpu: '2'}}"));
  EXPECT_THAT(containers.dump(), Not(HasSubstr("podTemplateFile")));
  EXPECT_EQ(reconciliation.desired.objects[0].body["data"]["executor-pod-template.yaml"], "null\n");
  EXPECT_EQ(remarks_of(reconciliation.plan), "spec.sparkVersion is 4.0.1, and the image is tagged 4.1.1\n");
}

TEST(ConnectCases, OwnServicesAndVersionSelector) {
  std::vector<Json> objects = load_objects("tests/cases/sc-02-own-services-version-selector.yaml");
  objects.push_back(objects[1]);
  objects.back()["metadata"] = yaml("{name: lake, labels: {sparkoperator.k8s.io/connect-name: lake}}");
  judge::Resource resource = started(resource_of(connect::kind(), objects, model::OperatorMode::Present));
  EXPECT_EQ(resource.snapshot.pods[0].spec.unpack()["serviceAccountName"], "spark-server");
  EXPECT_EQ(resource.snapshot.pods[0].spec.unpack()["securityContext"], yaml("{runAsNonRoot: true, runAsUser: 185}"));
  patch_spec(resource, yaml("{sparkVersion: 4.1.2}"));
  const model::Plan plan = judge::reconcile(resource).plan;
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_EQ(plan.steps[0].target.brief(), "service/lake");
  EXPECT_THAT(remarks_of(plan), HasSubstr("service/lake-ui selects nothing"));
  EXPECT_THAT(remarks_of(plan), HasSubstr("capabilities has no effect on a pod"));
}

TEST(ConnectCases, ShadowedImageAndKeptExecutors) {
  judge::Resource resource = started(connect_case("sc-03-shadowed-image-kept-executors", model::OperatorMode::Present));
  resource.snapshot.pods.back().phase = api::PodPhase::Succeeded;
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  EXPECT_TRUE(reconciliation.plan.in_sync());
  EXPECT_THAT(remarks_of(reconciliation.plan), HasSubstr("shadows spec.image"));
  EXPECT_EQ(reconciliation.sets[1].finished_count(), 1);
  EXPECT_THAT(reconciliation.workload->rolling()->with_image("new:1", "").spec.dump(), Not(HasSubstr("-r7")));
}

TEST(ConnectCases, ShellCharactersAndSecrets) {
  judge::Resource resource = started(connect_case("sc-06-shell-characters-and-secrets", model::OperatorMode::Present));
  const std::vector<std::string> arguments =
      json::strings(resource.snapshot.pods[0].spec.unpack()["containers"][0], "args");
  for (const char* kept :
       {"spark.example.lines=first\nsecond --conf third=3", "spark.sql.catalog.main.token=$(CATALOG_TOKEN)",
        "spark.hadoop.fs.s3a.endpoint=https://objects.example.com"}) {
    EXPECT_THAT(arguments, ::testing::Contains(kept));
  }
  patch_spec(resource,
             yaml("{hadoopConf: {fs.s3a.secret.key: dummy-new}, sparkConf: {spark.sql.catalog.main.uri: null}}"));
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  EXPECT_EQ(reconciliation.plan.steps.at(0).changes.size(), 2);
  EXPECT_THAT(view::plan_data(reconciliation.plan).dump() + mask::document(reconciliation.desired.pods[0].pod).dump(),
              Not(HasSubstr("dummy-")));
}

TEST(ConnectCases, AheadOfTheOperator) {
  judge::Resource newer = connect_case("sc-07-ahead-of-the-operator", model::OperatorMode::Absent, "newer");
  EXPECT_THAT(
      remarks_of(judge::reconcile(newer).plan),
      HasSubstr("refused: cannot build the pods, because this release does not know spec.server.serviceAccount"));
  EXPECT_EQ(
      judge::reconcile(newer).desired.pods[1].pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"],
      "1");
  newer.snapshot.mode = model::OperatorMode::Present;
  EXPECT_THAT(judge::reconcile(newer).plan.refusals, IsEmpty());

  judge::Resource moved = connect_case("sc-07-ahead-of-the-operator", model::OperatorMode::Absent, "moved");
  EXPECT_EQ(judge::reconcile(moved).endpoints[0].port, 15'010);
  EXPECT_EQ(judge::reconcile(moved).desired.pods[0].pod["spec"]["containers"][0]["startupProbe"]["tcpSocket"]["port"],
            15'010);
  moved.snapshot.mode = model::OperatorMode::Present;
  EXPECT_THAT(remarks_of(judge::reconcile(moved).plan), HasSubstr("cannot pass the default probes"));
}

TEST(ConnectSpec, ChecksWhatTheWebhookChecks) {
  for (const auto& [edit, cause] :
       StringMap{{"{sparkConf: {spark.master: local}}", "spec.sparkConf[spark.master]: is not allowed"},
                 {"{server: {memory: 1Gi}}", "spec.server.memory"},
                 {"{sparkConf: {a: 1}}", "in quotes"},
                 {"{server: {coreLimit: 1}}", "above the limit"},
                 {"{image: null}", "spec.image: is required"},
                 {"{dynamicAllocation: {enabled: true, minExecutors: 3, maxExecutors: 2}}",
                  "maxExecutors: must not be less"}}) {
    judge::Resource resource = connect_case("sc-01-sdk-empty-containers");
    Json spec = resource.snapshot.spec();
    spec.merge_patch(yaml(edit));
    judge::edit_spec(resource, spec);
    EXPECT_THAT(error_of([&] { judge::reconcile(resource); }), HasSubstr(cause));
  }
}

TEST(ConnectArguments, ReadsSettingsBackQuotedOrNot) {
  std::mt19937 random(5);
  for (int round = 0; round < 1000; ++round) {
    const spark::Conf conf{{"a", awkward_text(random)}, {"b", awkward_text(random) + " --conf c=1"}};
    std::string plain = "start.sh";
    std::string in_quotes = plain;
    for (const auto& [key, value] : conf) {
      plain += " --conf " + key + "=" + value;
      in_quotes += " --conf " + text::shell_quote(key + "=" + value);
    }
    ASSERT_TRUE(connect::is_one_shell_word(text::shell_quote(conf.at("b"))));
    ASSERT_FALSE(connect::is_one_shell_word(text::shell_quote(conf.at("a")) + " b"));
    ASSERT_EQ(connect::parse_shell_string(plain, conf), conf) << plain;
    ASSERT_EQ(connect::parse_shell_string(in_quotes, {}), conf) << in_quotes;
  }
}

TEST(ConnectTrial, IsItsCreatorsPodWithOneExecutorAndNoShareInTheLiveOnes) {
  judge::Resource resource = running_example(connect::kind(), "connect");
  patch_spec(resource, yaml(R"({executor: {instances: 9, template: {spec: {priorityClassName: high}}}, sparkConf:
      {spark.eventLog.enabled: 'true', spark.app.id: live, spark.sql.catalogImplementation: hive, spark.task.cpus: '1'}})"));
  for (const model::OperatorMode mode : {model::OperatorMode::Absent, model::OperatorMode::Present}) {
    resource.snapshot.mode = mode;
    const auto workload = judge::load_workload(resource);
    const std::string trial = workload->rolling()->trials(workload->render(), {"server"}).server.dump();
    for (const char* kept : {"k8s://", "spark.executor.instances=1\"", "spark.task.cpus=1", "readinessProbe",
                             "spark.eventLog.enabled=false"})
      EXPECT_THAT(trial, HasSubstr(kept));
    for (const char* shared : {"=live", "=hive", "priorityClassName", "executor.label.sparkoperator.k8s.io"})
      EXPECT_THAT(trial, Not(HasSubstr(shared)));
    EXPECT_EQ(text::contains(trial, "useDriverPodIP=false"), mode == model::OperatorMode::Absent);
  }
}

TEST(ConnectRelease, SparkFourThreeGetsItsSettingOrIsRefusedUnderAnOperator) {
  const std::string setting = "spark.kubernetes.executor.useDriverPodIP";
  judge::Resource resource = running_example(connect::kind(), "connect");
  const auto with_image = [&](const std::string& image) {
    return judge::load_workload(resource)->rolling()->with_image(image, "").spec;
  };
  resource.snapshot.mode = model::OperatorMode::Present;
  for (const auto& [tag, is_added] :
       std::map<std::string, bool>{{"4.3.0", true}, {"next", true}, {"1.0", true}, {"4.1.3", false}})
    EXPECT_EQ(with_image("spark:" + tag)["sparkConf"].contains(setting), is_added) << tag;
  EXPECT_EQ(with_image("spark:4.3.0-java21")["sparkVersion"], "4.3.0");
  EXPECT_EQ(with_image("ours:5.0.0")["sparkVersion"], "4.1.2");

  const std::vector<model::ImageReport> banner{
      {"server", "next", "/_/\\_\\   version 4.3.0\nUsing Scala version 2.13.1"}};
  EXPECT_THAT(judge::load_workload(resource)->rolling()->judge_images(banner).value().hint, HasSubstr(setting));
  patch_spec(resource, {{"image", "spark:4.3.0"}});
  EXPECT_TRUE(judge::reconcile(resource).assessment.objection);
  resource.snapshot.mode = model::OperatorMode::Absent;
  EXPECT_FALSE(judge::reconcile(resource).assessment.objection);
  patch_spec(resource, {{"image", "spark:4.1.2"}, {"sparkConf", {{setting, "true"}}}});
  EXPECT_TRUE(judge::reconcile(resource).assessment.objection);
}

TEST(ConnectRelease, AServerOfOursWithoutThatSettingIsNotRestarted) {
  judge::Resource resource =
      started(resource_of(connect::kind(), load_objects("examples/connect.yaml"), model::OperatorMode::Absent));
  change_pod(resource.snapshot.pods.front(), [](Json& pod) {
    Json& words = pod["spec"]["containers"][0]["args"];
    const auto setting = std::find(words.begin(), words.end(), "spark.kubernetes.executor.useDriverPodIP=false");
    ASSERT_NE(setting, words.end());
    words.erase(setting - 1, setting + 1);
  });
  EXPECT_EQ(judge::reconcile(resource).plan.restarts(), 0U);
}

TEST(ConnectServer, StaysWhenItsMasterIsAmongItsArguments) {
  judge::Resource resource =
      started(resource_of(connect::kind(), load_objects("examples/connect.yaml"), model::OperatorMode::Absent));
  change_pod(resource.snapshot.pods.front(), [](Json& pod) {
    Json& container = pod["spec"]["containers"][0];
    container["command"][2] = "the script of an earlier release";
    container["args"].insert(container["args"].begin(), {"--master", "k8s://https://$(KUBERNETES_SERVICE_HOST):443"});
  });
  EXPECT_THAT(judge::reconcile(resource).assessment.sets.at(0).members.at(0).differences, IsEmpty());
}

}  // namespace sparkops::testing
