#include "sparkops/kinds/apache.hpp"
#include "kinds/apache/lifecycle.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/kinds/spark/properties.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

using apache::RestartPolicy;
using AppState = apache::State;
using std::chrono::seconds;

enum class Driver { Gone, Pending, Started, Ready, Succeeded, Failed, Evicted };

apache::Status step(apache::Status status, const apache::Tolerations& tolerations, Driver driver, int executors,
                    seconds time) {
  api::Pod pod{.phase = driver == Driver::Evicted ? api::PodPhase::Failed : api::PodPhase::Running,
               .ready = driver == Driver::Ready,
               .reason = driver == Driver::Evicted ? "Evicted" : ""};
  pod.containers.push_back({.name = "main", .ready = driver >= Driver::Started});
  if (driver == Driver::Succeeded || driver == Driver::Failed)
    pod.containers[0] = {
        .name = "main", .phase = api::ContainerPhase::Terminated, .exit_code = driver == Driver::Failed ? 1 : 0};
  return apache::advance(std::move(status), tolerations,
                         {driver == Driver::Gone ? nullptr : &pod, "main", executors, Time(time)});
}

apache::Status in_state(AppState state) {
  return {.history = {{0, {state, Time()}}}};
}

}  // namespace

TEST(ApacheLifecycle, TakesEveryTransition) {
  using enum apache::State;
  const apache::Tolerations counts{.init_executors = 2, .min_executors = 2, .max_executors = 3};
  const std::vector<std::tuple<AppState, apache::Tolerations, Driver, int, int, AppState>> rows{
      {Submitted, {}, Driver::Gone, 0, 1, Submitted},
      {Submitted, {}, Driver::Pending, 0, 1, DriverRequested},
      {ScheduledToRestart, {}, Driver::Pending, 0, 1, DriverRequested},
      {DriverRequested, {}, Driver::Started, 0, 1, DriverStarted},
      {DriverRequested, {}, Driver::Pending, 0, 301, DriverStartTimedOut},
      {DriverStarted, counts, Driver::Ready, 0, 1, DriverReady},
      {DriverStarted, {}, Driver::Started, 0, 301, DriverReadyTimedOut},
      {DriverReady, {}, Driver::Ready, 0, 1, RunningHealthy},
      {DriverReady, counts, Driver::Ready, 1, 1, InitializedBelowThresholdExecutors},
      {InitializedBelowThresholdExecutors, counts, Driver::Ready, 1, 301, ExecutorsStartTimedOut},
      {InitializedBelowThresholdExecutors, counts, Driver::Ready, 2, 1, RunningWithPartialCapacity},
      {RunningWithPartialCapacity, counts, Driver::Ready, 3, 1, RunningHealthy},
      {RunningHealthy, counts, Driver::Ready, 1, 1, RunningWithBelowThresholdExecutors},
      {RunningWithBelowThresholdExecutors, counts, Driver::Ready, 2, 1, RunningWithPartialCapacity},
      {RunningHealthy, {}, Driver::Succeeded, 0, 1, Succeeded},
      {RunningHealthy, {}, Driver::Failed, 0, 1, Failed},
      {RunningHealthy, {}, Driver::Gone, 0, 1, Failed},
      {RunningHealthy, {}, Driver::Evicted, 0, 1, DriverEvicted},
      {Succeeded, {}, Driver::Succeeded, 0, 1, Succeeded},
      {Succeeded, {}, Driver::Gone, 0, 1, ResourceReleased},
      {Succeeded, {.restart = RestartPolicy::Always}, Driver::Gone, 0, 1, ScheduledToRestart},
      {Succeeded, {.restart = RestartPolicy::OnFailure}, Driver::Gone, 0, 1, ResourceReleased},
      {Failed, {.restart = RestartPolicy::OnFailure}, Driver::Gone, 0, 1, ScheduledToRestart},
      {Failed, {.restart = RestartPolicy::OnInfrastructureFailure}, Driver::Gone, 0, 1, ResourceReleased},
      {SchedulingFailure, {.restart = RestartPolicy::OnInfrastructureFailure}, Driver::Gone, 0, 1, ScheduledToRestart},
      {Failed, {.restart = RestartPolicy::Always, .max_restarts = 0}, Driver::Gone, 0, 1, ResourceReleased},
      {Failed, {.restart = RestartPolicy::Always, .max_failures = 0}, Driver::Gone, 0, 1, ResourceReleased},
      {Failed, {.retain = apache::RetainPolicy::OnFailure}, Driver::Failed, 0, 1, TerminatedWithoutReleaseResources},
      {TerminatedWithoutReleaseResources, {.retain_for = seconds(5)}, Driver::Gone, 0, 6, ResourceReleased}};
  for (const auto& [from, tolerations, driver, executors, time, to] : rows) {
    EXPECT_EQ(name_of(step(in_state(from), tolerations, driver, executors, seconds(time)).current().state), name_of(to))
        << "from " << name_of(from);
  }
  EXPECT_EQ(apache::unschedulable(in_state(Submitted), "quota", Time()).current().state, SchedulingFailure);
}

TEST(ApacheLifecycle, BacksOffTrimsItsHistoryAndExpires) {
  const apache::Tolerations always{.restart = RestartPolicy::Always, .time_to_live = seconds(9)};
  const apache::Status again = step(in_state(AppState::Failed), always, Driver::Gone, 0, seconds(1));
  EXPECT_EQ(again.attempt, (apache::Attempt{1, 1, 1, 0}));
  EXPECT_EQ(again.history.size(), 1);
  EXPECT_EQ(apache::decode_status(apache::encode_status(again)), again);
  EXPECT_FALSE(apache::wants_driver(again, always, Time(seconds(30))));
  EXPECT_TRUE(apache::wants_driver(again, always, Time(seconds(31))));
  EXPECT_FALSE(apache::has_expired(in_state(AppState::ResourceReleased), always, Time(seconds(8))));
  EXPECT_TRUE(apache::has_expired(in_state(AppState::ResourceReleased), always, Time(seconds(9))));
}

TEST(ApacheLifecycle, NeverLeavesATerminalState) {
  std::mt19937 random(6);
  int ended_runs = 0;
  for (int run = 0; run < 300; ++run) {
    apache::Status status;
    bool ended = false;
    for (int time = 0; time < 4000; time += 100) {
      const apache::Tolerations edited{.restart = static_cast<RestartPolicy>(random() % 4),
                                       .retain = static_cast<apache::RetainPolicy>(random() % 3),
                                       .retain_for = seconds(500)};
      status = step(status, edited, static_cast<Driver>(random() % 7), 0, seconds(time));
      if (ended) status = apache::restarted(status, Time(seconds(time)));
      ASSERT_TRUE(!ended ||
                  (is_terminal(status.current().state) && !apache::wants_driver(status, edited, Time(seconds(time)))));
      ended = is_terminal(status.current().state);
    }
    ended_runs += ended ? 1 : 0;
  }
  EXPECT_GT(ended_runs, 200);
}

TEST(ApacheProperties, ReadBackWhatIsWritten) {
  std::mt19937 random(7);
  for (int round = 0; round < 1000; ++round) {
    const spark::Conf conf{{"k" + awkward_text(random), awkward_text(random)}};
    ASSERT_EQ(spark::parse_properties(spark::write_properties(conf)), conf);
  }
}

TEST(ApacheBesideItsOperator, RollsOnlyWhatComesBack) {
  REQUIRE_CAPTURE(captured_from_apache());
  judge::Resource resource =
      resource_of(apache::kind(), load_objects(captured_from_apache()), model::OperatorMode::Present);
  EXPECT_EQ(cluster::operator_evidence(resource.snapshot), model::OperatorMode::Present);
  EXPECT_TRUE(judge::reconcile(resource).plan.in_sync());
  EXPECT_EQ(restarts_after(resource, "{sparkConf: {spark.executor.memory: null}}"), 2);
  EXPECT_EQ(restarts_after(resource, "{mainClass: a.Job}"), 0);

  patch_spec(resource, yaml("{sparkConf: {spark.kubernetes.container.image: lab.test/spark:c}}"));
  EXPECT_THAT(judge::reconcile(resource).plan.refusals, IsEmpty());
  EXPECT_TRUE(judge::reconcile(resource).assessment.status.is_null());
  for (const char* policy : {"{maxRestartAttempts: 1}", "{maxRestartAttempts: 9, restartPolicy: OnFailure}"}) {
    patch_spec(resource, {{"applicationTolerations", {{"restartConfig", yaml(policy)}}}});
    EXPECT_THAT(remarks_of(judge::reconcile(resource).plan), HasSubstr("Allow a restart first: kubectl patch"));
  }
  resource.snapshot.mode = model::OperatorMode::Absent;
  EXPECT_THAT(remarks_of(judge::reconcile(resource).plan), HasSubstr("never created beside it"));
}

TEST(ApacheJob, IsNotInterruptedByAnEditThatMakesItAServer) {
  const judge::Resource job =
      started(resource_of(apache::kind(), load_objects("examples/apache.yaml"), model::OperatorMode::Absent, "job"));
  ASSERT_THAT(job.snapshot.pods, Not(IsEmpty()));
  EXPECT_EQ(restarts_after(job, "{mainClass: org.apache.spark.sql.connect.service.SparkConnectServer}"), 0);
}

TEST(ApacheWithNoOperator, RefusesASettingThatItDoesNotImplement) {
  judge::Resource resource =
      resource_of(apache::kind(), load_objects("examples/apache.yaml"), model::OperatorMode::Absent);
  patch_spec(resource, yaml("{sparkConf: {spark.kubernetes.driver.pod.featureSteps: a.Step}}"));
  EXPECT_THAT(remarks_of(judge::reconcile(resource).plan),
              HasSubstr("does not implement spark.kubernetes.driver.pod.featureSteps"));
}

TEST(ApacheBesideItsOperator, ObjectsToWhatItWouldReject) {
  const auto objection = [](const std::string& patch, model::OperatorMode mode = model::OperatorMode::Present) {
    judge::Resource resource = resource_of(apache::kind(), load_objects("examples/apache.yaml"), mode);
    patch_spec(resource, yaml(patch));
    return judge::reconcile(resource).assessment.objection.value_or(model::Refusal{}).cause;
  };
  const StringMap rejected{
      {"{sparkConf: {spark.driver.host: a}}", "spark.driver.host"},
      {"{sparkConf: {spark.driver.bindAddress: 0.0.0.0}}", "spark.driver.bindAddress"},
      {"{sparkConf: {spark.jars: 's3a://b/a.jar, /opt/b.jar'}}", "/opt/b.jar in spark.jars"},
      {"{sparkConf: {spark.files: 'file:///etc/a'}}", "in spark.files"},
      {"{jars: app.jar}", "app.jar"},
      {"{pyFiles: main.py, mainClass: org.apache.spark.deploy.PythonRunner}", "main.py"},
      {"{sparkConf: {spark.kubernetes.executor.volumes.hostPath.a.mount.path: /a}}", "no options.path"},
      {"{sparkConf: {spark.kubernetes.driver.volumes.csi.a.mount.path: /a}}", "the type of"},
      {"{sparkConf: {spark.kubernetes.driver.secretKeyRef.A: name}}", "secretKeyRef.A"},
      {"{sparkConf: {spark.driver.resource.gpu.amount: '1'}}", "no vendor"},
      {"{driverGrpcRouteList: [{serviceMetadata: {name: a}, serviceSpec: {ports: [{port: 1}]}, grpcRouteMetadata: "
       "{name: a}}]}",
       "no parentRefs"}};
  for (const auto& [patch, cause] : rejected) EXPECT_THAT(objection(patch), HasSubstr(cause)) << patch;
  EXPECT_EQ(objection("{sparkConf: {spark.jars: 'local:///opt/a.jar,https://repo.test/b.jar'}}"), "");
  EXPECT_EQ(objection("{sparkConf: {spark.jars: /a.jar, spark.kubernetes.file.upload.path: 's3a://b'}}"), "");
  EXPECT_EQ(objection("{sparkConf: {spark.jars: /opt/b.jar}}", model::OperatorMode::Absent), "");
}

TEST(ApacheFailure, IsToldByTheLineThatNamesItsCause) {
  const auto told = [](const std::string& state, const std::string& message, const std::string& driver = "{}",
                       const std::string& next = "ResourceReleased") {
    judge::Resource resource =
        resource_of(apache::kind(), load_objects("examples/apache.yaml"), model::OperatorMode::Present);
    resource.snapshot.wanted.body["status"]["stateTransitionHistory"] = {
        {"0", {{"currentStateSummary", state}, {"message", message}, {"lastObservedDriverStatus", yaml(driver)}}},
        {"1", {{"currentStateSummary", next}}}};
    return judge::reconcile(resource).assessment.lifecycle.value().message;
  };
  const std::string trace =
      "No driver. StackTrace: java.lang.IllegalArgumentException: bad: a.b\n\tat a.B.c(B.java:1)\n";
  EXPECT_EQ(told("SchedulingFailure", trace), "No driver. bad: a.b");
  EXPECT_EQ(told("SchedulingFailure", trace, "{}", "ScheduledToRestart"), "No driver. bad: a.b");
  EXPECT_EQ(told("SchedulingFailure",
                 "No driver. StackTrace: a.WrapException\n\tat a.B\nCaused by: b.IOException: no file\n"),
            "No driver. no file");
  EXPECT_EQ(told("Failed", "It failed, refer last observed status for details.",
                 "{containerStatuses: [{name: main, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}"),
            "The container main exited with code 137 (OOMKilled).");
  EXPECT_EQ(told("DriverEvicted", "It failed, refer last observed status for details.", "{message: Low on memory.}"),
            "Low on memory.");
}

}  // namespace sparkops::testing
