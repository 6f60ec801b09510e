#include <gmock/gmock.h>

#include <algorithm>

#include "sim/sweep.hpp"

namespace sparkops::sim {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSubsetOf;

std::size_t scenario_named(const std::string& title) {
  const auto found = std::ranges::find(scenarios(), title, &Scenario::str);
  if (found == scenarios().end()) throw std::invalid_argument("no scenario is called " + title);
  return static_cast<std::size_t>(found - scenarios().begin());
}

TEST(Scenarios, KeepEveryPromiseWithNoFault) {
  for (const char* title : {"deployment, a busy server", "rolling deployment, a rollback", "rayservice, a busy server",
                            "kubeflow, a busy server", "kubeflow, a failed rerun",
                            "connect with an operator, a rollback whose stand-in fails"})
    EXPECT_THAT(play(sweep_seed(scenario_named(title), no_request, {})).breaches, IsEmpty()) << title;
}

TEST(Pruning, KeepsAKillAndALostReplyAtEachWriteOfTheSpecAndTheHistory) {
  const std::string title = "kubeflow, a new image";
  const std::size_t scenario = scenario_named(title);
  std::vector<Seed> needed{sweep_seed(scenario, no_request, {})};
  int request = 0;
  visit_requests(scenario, [&](const Call& call, const World&) {
    if (call.is_write() && (call.plural == "sparkapplications" || call.plural == "secrets")) {
      needed.push_back(sweep_seed(scenario, request, InjectedFault::Kill));
      needed.push_back(sweep_seed(scenario, request, InjectedFault::LostReply));
    }
    ++request;
  });
  ASSERT_GT(needed.size(), 4);
  const std::vector<Seed> pruned = sweep(title, Pruning::On);
  const std::vector<Seed> whole = sweep(title, Pruning::Off);
  EXPECT_THAT(needed, IsSubsetOf(pruned));
  EXPECT_THAT(pruned, IsSubsetOf(whole));
  EXPECT_LT(pruned.size(), whole.size() / 2);
}

TEST(Pruning, SpreadsASampleOverTheWholeSweep) {
  EXPECT_THAT(evenly_spread({1, 2, 3, 4, 5, 6, 7, 8, 9}, 3), ElementsAre(1, 4, 7));
  EXPECT_THAT(evenly_spread({1, 2}, 3), ElementsAre(1, 2));
}

/// What the auditor says once the request has taken effect, in a run that never asked for the server's work.
std::vector<std::string> breaches_of(Workload workload, const kube::Request& request) {
  Cluster cluster({workload});
  cluster.world.conditions.work_lasts = 1h;
  const Run& run = cluster.run({});
  const Call call(request);
  cluster.auditor.before_write(run, call);
  if (call.verb == "patch") cluster.edit_spec(call.body["spec"]);
  cluster.auditor.note_response(run, call, {200}, false);
  return cluster.auditor.breaches();
}

TEST(Auditor, SeesASpecThatIsStoredWithNoDrain) {
  const auto patch = [](const std::string& collection_and_name) {
    return kube::Request{.method = "PATCH",
                         .path = "/apis/group/v1/namespaces/default/" + collection_and_name,
                         .body = R"({"spec": {"edited": true}})"};
  };
  EXPECT_THAT(breaches_of(Workload::Deployment, patch("deployments/lake")),
              Contains(HasSubstr("stored the spec, though its last look at /StreamingQuery/")));
  EXPECT_THAT(breaches_of(Workload::RayService, patch("rayservices/shop")),
              Contains(HasSubstr("stored the spec, though its last look at /api/jobs/")));
  EXPECT_THAT(breaches_of(Workload::Kubeflow, patch("sparkapplications/report")),
              ElementsAre(HasSubstr("without consent"), HasSubstr("while the job was running")));
}

TEST(Auditor, SeesARunDeleteAControllersPod) {
  EXPECT_THAT(breaches_of(Workload::Deployment, {.method = "DELETE", .path = "/api/v1/namespaces/default/pods/any"}),
              ElementsAre(HasSubstr("did the controller's work")));
}

}  // namespace
}  // namespace sparkops::sim
