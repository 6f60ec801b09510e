#include "sparkops/judge/state.hpp"

#include "sparkops/judge/advice.hpp"
#include "sparkops/kinds/ray.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"
#include "support/routes.hpp"

namespace sparkops::testing {
namespace {

/// A head and two workers that have served for an hour.
class States : public ::testing::Test {
 protected:
  States() {
    for (api::Pod& pod : pods) pod.meta.created = resource.snapshot.now - std::chrono::hours(1);
  }

  [[nodiscard]] std::string standing(const judge::Signs& signs = {}) const {
    const judge::Standing found = judge::standing_of(judge::reconcile(resource), signs);
    return std::string(name_of(found.state)) + ": " + found.reason;
  }

  static void make_wait(api::Pod& pod, const std::string& reason) {
    pod.ready = false;
    pod.containers = {{.name = "ray", .reason = reason, .exit_code = 1}};
  }

  judge::Resource resource = running_example(ray::kind(), "ray");
  std::vector<api::Pod>& pods = resource.snapshot.pods;
};

using ::testing::StartsWith;

}  // namespace

TEST_F(States, ServingBecomesStaleByAnEditAndRollingOutByALease) {
  EXPECT_EQ(standing(), "Serving: every pod is ready and current");
  patch_spec(resource, yaml("{headGroupSpec: {rayStartParams: {num-cpus: '2'}}}"));
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Stale: pod/demo-head-.*: rayStartParams changed"));
  EXPECT_EQ(standing({.lease_holder = "ci"}), "RollingOut: by ci");
  patch_spec(resource, yaml("{suspend: true}"));
  EXPECT_THAT(standing(), StartsWith("Suspended"));
}

TEST_F(States, ReadyIsNotServing) {
  EXPECT_THAT(standing({.server_answers = false}), ::testing::MatchesRegex("Degraded: .* does not answer on its port"));
  pods[0].containers = {{.started = resource.snapshot.now}};
  EXPECT_THAT(standing({.server_answers = false}), ::testing::MatchesRegex("Starting: .* does not answer.*"));
  make_wait(pods[0], "ContainerCreating");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Starting: .* is not ready"));
}

TEST_F(States, TheAdviceFitsTheCause) {
  const auto advice = [&] {
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    const judge::Advice found = judge::advise(reconciliation, judge::standing_of(reconciliation));
    return found.hint + " | " + found.next;
  };
  make_wait(pods[1], "CrashLoopBackOff");
  EXPECT_EQ(advice(), " | kubectl sparkops logs raycluster/demo -n default --group cpu -c ray");
  pods[0].ready = false;
  pods[0].reason = "Unschedulable";
  for (const auto& [message, hint] :
       StringMap{{"1 node(s) didn't match Pod's node affinity/selector. preemption: Insufficient",
                  "Correct its nodeSelector"},
                 {"2 node(s) didn't match Pod's node affinity/selector, 1 Insufficient cpu.", "Lower its requests"},
                 {"1 node(s) had untolerated taint {gpu: true}.", "Give it a toleration"},
                 {"pod has unbound immediate PersistentVolumeClaims.", "Check its PersistentVolumeClaims"},
                 {"a plugin of the site's own says no", " | kubectl describe pod demo-head"}}) {
    pods[0].message = message;
    EXPECT_THAT(advice(), StartsWith(hint));
  }
  EXPECT_TRUE(judge::standing_of(judge::reconcile(resource)).is_overdue);
  patch_spec(resource, yaml("{headGroupSpec: {rayStartParams: {num-cpus: '2'}}}"));
  EXPECT_THAT(advice(), HasSubstr("| kubectl sparkops rollout raycluster/demo -n default"));
}

TEST(ANewLogin, IsNamedAsTheReasonForARestart) {
  const std::string route = ": {hosts: [a.test], auth: token, tls: [{secretName: s}]}}";
  for (auto [resource, server] :
       {std::pair{exposed_spark("{connect" + route), "server"}, std::pair{exposed_ray("{dashboard" + route), "head"}}) {
    judge::add_login_edits(resource);
    const judge::Reconciliation reconciliation = judge::reconcile(resource);
    const judge::Standing standing = judge::standing_of(reconciliation);
    EXPECT_EQ(standing.state, judge::State::Stale);
    EXPECT_EQ(standing.reason, std::string("the ") + server + " needs a restart to turn the login on");
    EXPECT_EQ(judge::advise(reconciliation, standing).next, resource.ref().command("rollout"));
    EXPECT_THAT(reconciliation.servers().pods.at(0).reasons, ElementsAre("the login was turned on"));
  }
}

TEST(ANewLogin, HidesNoOtherEdit) {
  judge::Resource resource = exposed_spark("{connect: {hosts: [a.test], auth: token, tls: [{secretName: s}]}}");
  Json containers = json::at(resource.snapshot.spec(), "server.template.spec.containers");
  containers[0]["env"].push_back(yaml("{name: TIER, value: gold}"));
  patch_spec(resource, {{"server", {{"template", {{"spec", {{"containers", containers}}}}}}}});
  judge::add_login_edits(resource);
  EXPECT_THAT(judge::reconcile(resource).servers().pods.at(0).reasons,
              ::testing::UnorderedElementsAre("the login was turned on", "the environment changed"));
}

TEST_F(States, AnUpdateWithNoReasonNamesItsFields) {
  resource.snapshot.wanted.meta.labels["tier"] = "gold";
  EXPECT_THAT(standing(), StartsWith("Stale: raycluster/demo needs an update of metadata.labels"));
}

TEST(ErrorLines, AreTheExceptionsAndNotTheirStacks) {
  EXPECT_THAT(judge::error_lines("26/01/02 INFO Utils: retrying on Error: none\n"
                                 "Exception in thread \"main\" org.apache.spark.SparkException: no plugin\n"
                                 "\tat org.apache.spark.ErrorUtils.run(ErrorUtils.scala:1)\n"
                                 "Caused by: java.lang.ClassNotFoundException: no.such.Plugin\n"
                                 "\t... 12 more\n"
                                 "Traceback (most recent call last):\n"
                                 "  File \"a.py\", line 1\n"
                                 "    except OSError:\n"
                                 "\033[31mValueError: bad\033[0m\n"
                                 "io.netty.handler.codec.http2.Http2Exception: Unexpected HTTP/1.x request: GET /\n"
                                 "26/01/02 INFO ShutdownHookManager: done\n"),
              ElementsAre(StartsWith("Exception in thread"), StartsWith("Caused by"), "ValueError: bad"));
}

TEST_F(States, ABrokenServerHasFailedAndOneWithNoRoomIsPending) {
  make_wait(pods[0], "ImagePullBackOff");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Failed: .*cannot pull.*"));
  make_wait(pods[0], "CrashLoopBackOff");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Failed: .*exited with code 1"));
  pods[0].reason = "Unschedulable";
  EXPECT_THAT(standing(), StartsWith("Pending"));
  pods[0].phase = api::PodPhase::Failed;
  EXPECT_EQ(standing(), "Failed: the head has ended");
  pods.clear();
  EXPECT_EQ(standing(), "Pending: there is no head pod yet");
}

TEST_F(States, AMissingWorkerDegradesOnlyAClusterThatHasHadTimeToStart) {
  pods.pop_back();
  EXPECT_EQ(standing(), "Degraded: cpu: 1 of 2 ready");
  pods[0].meta.created = resource.snapshot.now;
  EXPECT_EQ(standing(), "Starting: cpu: 1 of 2 ready");
  make_wait(pods[1], "ErrImagePull");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Degraded: .*cannot pull.*"));
}

}  // namespace sparkops::testing
