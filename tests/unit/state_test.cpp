#include "sparkops/engine/state.hpp"

#include "sparkops/kinds/ray.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"

namespace sparkops::testing {
namespace {

/// A head and two workers that have served for an hour.
class States : public ::testing::Test {
 protected:
  States() {
    for (api::Pod& pod : pods) pod.meta.created = subject.snapshot.now - std::chrono::hours(1);
  }

  [[nodiscard]] std::string standing(const engine::Signs& signs = {}) const {
    const engine::Standing found = engine::standing_of(engine::reconcile(subject), signs);
    return std::string(name_of(found.state)) + ": " + found.reason;
  }

  static void make_wait(api::Pod& pod, const std::string& reason) {
    pod.ready = false;
    pod.containers = {{.name = "ray", .reason = reason, .exit_code = 1}};
  }

  engine::Subject subject = running_example(ray::kind(), "ray");
  std::vector<api::Pod>& pods = subject.snapshot.pods;
};

using ::testing::StartsWith;

}  // namespace

TEST_F(States, ServingBecomesStaleByAnEditAndRollingOutByALease) {
  EXPECT_EQ(standing(), "Serving: every pod is ready and current");
  patch_spec(subject, yaml("{headGroupSpec: {rayStartParams: {num-cpus: '2'}}}"));
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Stale: pod/demo-head-.*: rayStartParams changed"));
  EXPECT_EQ(standing({.lease_holder = "ci"}), "RollingOut: by ci");
  patch_spec(subject, yaml("{suspend: true}"));
  EXPECT_THAT(standing(), StartsWith("Suspended"));
}

TEST_F(States, ReadyIsNotServing) {
  EXPECT_THAT(standing({.server_answers = false}), ::testing::MatchesRegex("Starting: .* does not answer.*"));
  make_wait(pods[0], "ContainerCreating");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Starting: .* is not ready"));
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
  pods[0].meta.created = subject.snapshot.now;
  EXPECT_EQ(standing(), "Starting: cpu: 1 of 2 ready");
  make_wait(pods[1], "ErrImagePull");
  EXPECT_THAT(standing(), ::testing::MatchesRegex("Degraded: .*cannot pull.*"));
}

}  // namespace sparkops::testing
