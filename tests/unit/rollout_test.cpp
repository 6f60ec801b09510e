#include "sim/api_server.hpp"
#include "sim/episode.hpp"
#include "sim/servers.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "support/rollout_fixture.hpp"

namespace sparkops::sim {
namespace {

class Slice : public ::testing::TestWithParam<Seed> {};

TEST_P(Slice, KeepsEveryPromise) {
  const Report report = play(GetParam());
  EXPECT_THAT(report.breaches, IsEmpty()) << report.title << "\nhack/simulate.sh --replay " << GetParam();
}

/// Each fault, in scenarios and at requests that are spread over the sweep, and a bad day.
std::vector<Seed> slice() {
  std::vector<Seed> seeds{first_random_seed};
  for (std::size_t index = 0; index < fault_names.size(); ++index) {
    const auto request = static_cast<int>(50 + index * 17 % 45);
    seeds.push_back(sweep_seed(index * 11 % scenarios().size(), request, static_cast<InjectedFault>(index)));
  }
  for (std::size_t scenario = 0; scenario < scenarios().size(); ++scenario) {
    if (scenarios()[scenario].story >= Story::TokenLogin) seeds.push_back(sweep_seed(scenario, no_request, {}));
    if (scenarios()[scenario].story == Story::OpenRoute) seeds.push_back(sweep_seed(scenario, 14, InjectedFault::Hang));
    if (scenarios()[scenario].story == Story::ExternalLoginDropped)
      seeds.push_back(sweep_seed(scenario, 20, InjectedFault::SecondRun));
  }
  return seeds;
}

INSTANTIATE_TEST_SUITE_P(Sweep, Slice, ::testing::ValuesIn(slice()), ::testing::PrintToStringParamName());

TEST(Simulator, ReplaysASeedExactly) {
  std::array<std::ostringstream, 2> traces;
  for (std::ostringstream& trace : traces) play(sweep_seed(3, 50, InjectedFault::SecondRun), &trace);
  EXPECT_THAT(traces[0].str(), HasSubstr("[2] ◎ waiting for the rollout of me, which holds lease/"));
  EXPECT_EQ(traces[0].str(), traces[1].str());
}

// Work.

TEST_F(Rollout, AHeadThatDoesNotAnswerMayHaveWork) {
  for (const kube::Response& answer : {kube::Response{503}, refused_at(8265)}) {
    on(Workload::Ray);
    conditions().server_says = [answer](int port, const std::string&) {
      return port == 8265 ? std::optional(answer) : std::nullopt;
    };
    command.settings.drain_timeout = 3s;
    EXPECT_THAT(refuses("b"), AllOf(HasSubstr("cannot be asked for its running work"), HasSubstr("--force")));
  }
}

TEST_F(Rollout, ASuspensionIsTakenBackFromAServerThatFallsSilent) {
  on(Workload::Connect);
  const Json before = spec();
  conditions().server_says = [&](int, const std::string&) {
    return spec() != before ? std::optional(kube::Response{503}) : std::nullopt;
  };
  command.options.goal = rollout::Goal::Suspend;
  command.options.idle_for = 10min;
  EXPECT_THAT(fails(), AllOf(HasSubstr("took the suspension back"), HasSubstr("after 20s of trying")));
  EXPECT_EQ(spec(), before);
  EXPECT_EQ(cluster().world.servers().size(), 1U);
}

TEST_F(Rollout, ASlowPageIsWaitedForUntilItsAnswerIsTooOldToActOn) {
  const auto streams_take = [this](Duration time) {
    on(Workload::Connect);
    conditions().page_takes = [time](const std::string& path) { return path == "/StreamingQuery/" ? time : 0s; };
  };
  streams_take(15s);
  succeeds("b");
  streams_take(25s);
  EXPECT_THAT(refuses("b"), HasSubstr("the server to list its work within 20s"));
}

TEST_F(Rollout, AStreamingPageThatFailsIsAskedAgain) {
  on(Workload::Connect);
  conditions().server_says = [this](int, const std::string& path) {
    return path == "/StreamingQuery/" && elapsed() < 5s ? std::optional(kube::Response{500}) : std::nullopt;
  };
  EXPECT_THAT(succeeds("b"), AllOf(HasSubstr("waiting for the server to say whether it has work, for up to 1m40s"),
                                   HasSubstr("does not list its streaming queries")));
  EXPECT_GT(elapsed(), 5s);
}

TEST_F(Rollout, WorkersWaitForAHeadThatTheWatchHasNotShown) {
  on(Workload::Ray);
  command.options.plan.restart = true;
  command.faults = [evictions = 0](int, const Call& call) mutable {
    const bool is_due = call.removes_pod() && ++evictions == 2;
    return is_due ? std::optional(InjectedFault::Outage) : std::nullopt;
  };
  succeeds();
}

TEST_F(Rollout, ForceGivesABusyServerItsOwnGracePeriod) {
  for (const auto& [work, grace] : {std::pair(1h, 30), std::pair(0h, 1)}) {
    on(Workload::Connect);
    conditions().work_lasts = work;
    command.options = {.preflight = rollout::Preflight::None, .force = true};
    std::optional<std::int64_t> given;
    cluster().world.store.subscribe([&given](const Change& change) {
      if (change.after && is_server(*change.after) && change.after->is_deleting)
        given = json::integer(change.after->body, "metadata.deletionGracePeriodSeconds");
    });
    succeeds("b");
    EXPECT_EQ(given, grace);
  }
}

TEST_F(Rollout, FewerWorkersGoAsInAnyEviction) {
  on(Workload::Ray, false);
  Json groups = spec()["workerGroupSpecs"];
  groups[0]["replicas"] = 1;
  cluster().edit_spec({{"workerGroupSpecs", groups}});
  conditions().work_lasts = 1h;
  command.settings.drain_timeout = 0s;
  EXPECT_THAT(refuses(), HasSubstr("work is still running after 0s: tasks"));
  EXPECT_THAT(cluster().world.drained, IsEmpty());
  add_budget(0);
  command.options.force = true;
  EXPECT_THAT(refuses(), HasSubstr("the PodDisruptionBudget \"keep\""));
}

TEST_F(Rollout, ABudgetThatCanNeverAllowItNamesTheWayThrough) {
  on(Workload::Ray);
  add_budget(1);
  EXPECT_THAT(refuses("b"), HasSubstr("--disable-eviction"));
  command.options.disable_eviction = true;
  succeeds("b");
}

TEST_F(Rollout, BehindAFirewallATunnelShowsTheWorkAndWithNoneItIsUnknown) {
  for (const Workload workload : {Workload::Connect, Workload::Apache, Workload::Ray}) {
    for (const Firewall firewall : {Firewall::Drops, Firewall::Rejects}) {
      on(workload);
      conditions().firewall = firewall;
      conditions().work_lasts = 1h;
      command.options.preflight = rollout::Preflight::None;
      command.settings.drain_timeout = 0s;
      EXPECT_THAT(refuses("b"), HasSubstr("work is still running"));
      EXPECT_LT(elapsed(), 5s);
      conditions().lacking_rights = {"get pods/portforward"};
      EXPECT_THAT(refuses("b"), HasSubstr("cannot be asked for its running work"));
      EXPECT_LT(elapsed(), 30s);
      command.options.dry_run = true;
      EXPECT_THAT(refuses("b"), HasSubstr("cannot be asked for its running work"));
      command.options.dry_run = false;
    }
  }
}

TEST_F(Rollout, AnEvictionThatIsPutOffIsNotSentAgainOnTheOldLook) {
  on(Workload::Connect);
  conditions().evictions_put_off = 1;
  cluster().world.timeline.after(3s, [this] { conditions().work_lasts = 20s; });
  cluster().world.store.subscribe([this](const Change& change) {
    if (change.after && change.after->is_deleting && is_server(*change.after)) {
      EXPECT_FALSE(has_work(cluster().world, *change.after));
    }
  });
  command.options.preflight = rollout::Preflight::None;
  succeeds("b");
}

// Trials.

bool is_on_trial(const Version& pod) {
  return is_trial(pod) || pod.labels.contains(api::keys::stand_in);
}

TEST_F(Rollout, AServerThatAnswersAndCannotWorkFailsItsTrial) {
  for (const Workload workload : {Workload::Connect, Workload::Apache, Workload::Ray}) {
    on(workload);
    conditions().fails_work = is_on_trial;
    EXPECT_THAT(refuses("b"), AllOf(HasSubstr("the trial of the new"), HasSubstr("it cannot work")));
  }
}

TEST_F(Rollout, SoDoesOneWhoseExecutorOrWorkerCrashes) {
  for (const auto& [workload, member] : {std::pair{Workload::Connect, "executor"}, {Workload::Ray, "worker"}}) {
    on(workload);
    conditions().crashes = [member](const Version& pod) {
      return is_on_trial(pod) && json::text(pod.body["spec"]["containers"][0], "name").ends_with(member);
    };
    EXPECT_THAT(refuses("b"), HasSubstr(std::string("failed: its ") + member));
  }
}

TEST_F(Rollout, APolicyThatOnlyTheRealPodsPassIsNoBadSpec) {
  on(Workload::Ray);
  conditions().crashes = is_trial;
  conditions().last_words = "ConnectException: Connection timed out";
  EXPECT_THAT(refuses("b"), HasSubstr("exited with code 1"));
  cluster().add("networkpolicies",
                yaml("{metadata: {name: ray}, spec: {podSelector: {matchLabels: {ray.io/cluster: demo}}}}"));
  EXPECT_THAT(succeeds("b"),
              AllOf(HasSubstr("not tried: the new head, because the NetworkPolicy ray"), HasSubstr("the image works")));
}

TEST_F(Rollout, WithNoRoomForAnExecutorOrNoTunnelTheWorkIsNotTriedAndTheImageIs) {
  on(Workload::Connect);
  command.settings.strategy = config::Strategy::Restart;
  conditions().lacking_rights = {"get pods/portforward"};
  EXPECT_THAT(succeeds("b"),
              AllOf(HasSubstr("not tried: work on the new server, because you cannot get pods/portforward"),
                    HasSubstr("the image works"), Not(HasSubstr("ran a query"))));
  on(Workload::Ray);
  conditions().pod_quota = 4;
  EXPECT_THAT(succeeds("b"), AllOf(HasSubstr("not tried: work on the new head"), HasSubstr("the image works")));
}

TEST_F(Rollout, APolicyThatRefusesTheServerStopsItWhateverItsWords) {
  for (const bool may_create_pods : {true, false}) {
    on(Workload::Ray);
    edit_head("volumes: [{name: node, hostPath: {path: /}}]");
    conditions().policy = [](const Json& pod) {
      return text::contains(json::dump(pod), "hostPath") ? "you cannot use a hostPath" : "";
    };
    if (!may_create_pods) conditions().lacking_rights = {"create pods"};
    EXPECT_THAT(refuses(), HasSubstr("you cannot use a hostPath"));
  }
}

TEST_F(Rollout, AMeshProxyDoesNotPassATrialForTheServer) {
  on(Workload::Connect);
  conditions().has_mesh = true;
  EXPECT_THAT(refuses("crashes"), HasSubstr("exited with code 1"));
}

TEST_F(Rollout, AServerThatNoNodeCanTakeStopsIt) {
  on(Workload::Ray);
  edit_head(R"(affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
                 [{labelSelector: {matchLabels: {app: nobody}}, topologyKey: kubernetes.io/hostname}]}})");
  command.settings.timeout = 15s;
  EXPECT_THAT(refuses(), HasSubstr("no node has room for the new head"));
}

TEST_F(Rollout, ExecutorsThatNoNodeCanTakeStopIt) {
  on(Workload::Connect);
  cluster().edit_spec(yaml("executor: {template: {spec: {nodeSelector: {pool: typo}}}}"));
  command.settings.timeout = 15s;
  EXPECT_THAT(refuses(), HasSubstr("no node has room for the new executors"));
}

TEST_F(Rollout, ATrialRunsTheProbesThatNeedNoPeer) {
  on(Workload::Ray);
  edit_head_container(R"({readinessProbe: {httpGet: {path: /typo, port: 8265}, periodSeconds: 1},
                          livenessProbe: {tcpSocket: {host: redis.db.svc, port: 6379}}})");
  conditions().fails_probes = [](const Version& pod) { return text::contains(pod.text, "/typo"); };
  EXPECT_THAT(refuses(), AllOf(HasSubstr("its probes do not pass"), HasSubstr("leaves out the livenessProbe")));
}

TEST_F(Rollout, AnImageThatIsOlderThanRayVersionStopsIt) {
  on(Workload::Ray);
  command.options.preflight = rollout::Preflight::Image;
  EXPECT_THAT(refuses("old"), HasSubstr("has Ray 2.40.0, which is older than spec.rayVersion says"));
}

TEST_F(Rollout, TheTrialOfAnImageThatStaysSaysWhatItIsFor) {
  on(Workload::Ray);
  command.options = {.plan = {.group = "cpu"}, .preflight = rollout::Preflight::Image};
  EXPECT_THAT(succeeds("b"),
              AllOf(HasSubstr("ray:a, which the head keeps, to compare versions\n"),
                    HasSubstr("trying the image lab.test/ray:b\n"), Not(HasSubstr("exited with code 0"))));
}

TEST_F(Rollout, ATrialHasWhatPoliciesAskOfTheRealPods) {
  on(Workload::Ray);
  edit_head_container("securityContext: {readOnlyRootFilesystem: true}");
  cluster().edit_spec(yaml("headGroupSpec: {template: {metadata: {labels: {cost: ml}}}}"));
  conditions().policy = [](const Json& pod) {
    const Json& container = pod["spec"]["containers"][0];
    const bool is_fine = json::text(pod, "metadata.labels.cost") == "ml" &&
                         !json::list(pod, "metadata.ownerReferences").empty() &&
                         json::boolean(container, "securityContext.readOnlyRootFilesystem") == true &&
                         json::text(container, "resources.requests.cpu") == "50m";
    return is_fine || text::contains(json::dump(pod), "ray-worker") ? "" : "it breaks a rule";
  };
  command.options.preflight = rollout::Preflight::Image;
  EXPECT_THAT(succeeds(), HasSubstr("the image works"));
}

TEST_F(Rollout, AFullQuotaLetsOnlyAKnownImageGoUntried) {
  on(Workload::Connect);
  conditions().pod_quota = 2;
  EXPECT_THAT(refuses("b"), AllOf(HasSubstr("cannot try the image"), HasSubstr("--preflight=none")));
  command.options.plan.restart = true;
  EXPECT_THAT(succeeds(), HasSubstr("the quota has no room for another pod; it runs here already"));
}

TEST_F(Rollout, ASpecThatApachesOperatorRejectsStopsItAndNoUndoPretends) {
  on(Workload::Apache);
  cluster().edit_spec(yaml("sparkConf: {spark.driver.host: mine, spark.kubernetes.container.image: lab.test/spark:b}"));
  EXPECT_THAT(refuses(), HasSubstr("does not accept spark.driver.host"));
  command.options.preflight = rollout::Preflight::None;
  EXPECT_THAT(fails(), AllOf(HasSubstr("the driver's address is managed"), Not(HasSubstr("Predef"))));
  command.options.undo_to = 0;
  EXPECT_THAT(fails(), HasSubstr("has ended for good"));
}

// Patience.

TEST_F(Rollout, AMissingTagStopsItAtOnceAndARegistrysHiccupDoesNot) {
  on(Workload::Connect);
  EXPECT_THAT(refuses("missing"), HasSubstr("cannot pull"));
  EXPECT_LT(elapsed(), 2s);
  conditions().failed_pulls = 1;
  EXPECT_THAT(succeeds("b"), HasSubstr("503 Service Unavailable"));
}

TEST_F(Rollout, ItWaitsForANodeAndForAGateAndSaysSo) {
  on(Workload::Connect);
  for (Node& node : conditions().nodes) node.joins_after = 60s;
  command.options.preflight = rollout::Preflight::None;
  EXPECT_THAT(succeeds("b"), HasSubstr("it cannot be scheduled"));
  on(Workload::Connect);
  conditions().gates_lift_after = 60s;
  command.options.preflight = rollout::Preflight::None;
  EXPECT_THAT(succeeds("b"), HasSubstr("held by the scheduling gate"));
}

TEST_F(Rollout, ThePodIsCreatedThroughAServerErrorAnOutageAndANewToken) {
  for (const InjectedFault fault : {InjectedFault::ServerError, InjectedFault::Outage, InjectedFault::Unauthorized}) {
    on(Workload::Connect, false);
    command.options.preflight = rollout::Preflight::None;
    strike(fault, "create pods");
    succeeds("b");
    EXPECT_THAT(cluster().runs().back().struck, ElementsAre(fault));
  }
}

TEST_F(Rollout, CtrlCEndsARunWhoseLeaseCannotBeRenewed) {
  on(Workload::Connect);
  conditions().work_lasts = 1h;
  command.options.preflight = rollout::Preflight::None;
  command.faults = [this](int, const Call& call) -> std::optional<InjectedFault> {
    if (call.right() != "patch leases") return std::nullopt;
    return elapsed() < 20s ? InjectedFault::ServerError : InjectedFault::Interrupt;
  };
  EXPECT_THAT(refuses("b"), AllOf(HasSubstr("could not be renewed in time"), HasSubstr("interrupted")));
}

TEST_F(Rollout, WatchesThatSayNothingDoNotOutlastTheTimeout) {
  on(Workload::Connect, false);
  command.options.preflight = rollout::Preflight::None;
  command.settings.timeout = 20s;
  command.faults = [](int, const Call& call) {
    return call.verb == "watch" ? std::optional(InjectedFault::Hang) : std::nullopt;
  };
  EXPECT_THAT(fails("b"), HasSubstr("after 20s"));
  EXPECT_LT(elapsed(), 25s);
}

TEST_F(Rollout, ADriverThatKeepsCrashingStopsItThoughTheLastOneHadFailedToo) {
  on(Workload::Apache, false);
  command.options = {.preflight = rollout::Preflight::None, .rollback_on_failure = false};
  fails("crashes");
  const Duration before = elapsed();
  EXPECT_THAT(fails(), HasSubstr("exited with code 1"));
  EXPECT_LT(elapsed() - before, 10s);
}

// Operators.

TEST_F(Rollout, OurHeadIsTakenBackWhenTheOperatorsArrives) {
  on(Workload::Ray);
  conditions().operator_held_for = 30s;
  command.options.preflight = rollout::Preflight::None;
  EXPECT_THAT(succeeds("b"), AllOf(HasSubstr("we create it ourselves"), HasSubstr("the cluster has another head")));
  EXPECT_EQ(cluster().world.servers().size(), 1);
  EXPECT_LT(elapsed(), 35s);
}

TEST_F(Rollout, ASuccessorOfTheOldSpecIsNotStampedInThisRunOrTheNext) {
  on(Workload::Connect);
  conditions().operator_lag = 1min;
  cluster().auditor.allows_second_replacement = true;
  cluster().edit_spec(
      yaml("server: {template: {spec: {containers: [{name: spark-kubernetes-driver, "
           "env: [{name: MODE, value: new}]}]}}}"));
  command.options.preflight = rollout::Preflight::None;
  for (int run = 0; run < 2; ++run) EXPECT_THAT(fails(), HasSubstr("env[MODE] as the old one had it"));
  cluster().world.timeline.sleep(1min);
  succeeds();
  EXPECT_THAT(cluster().world.servers().at(0)->text, HasSubstr("MODE"));
}

TEST_F(Rollout, ApachesOperatorIsPresentOnceItHasAdoptedOurDriver) {
  on(Workload::Apache, false);
  conditions().operator_runs = true;
  cluster().world.store.patch(cluster().world.resource(), yaml("metadata: {labels: {seen: now}}"), "kubectl-label");
  cluster().world.timeline.sleep(1s);
  EXPECT_THAT(succeeds("b"), Not(HasSubstr("created pod/")));
}

// Rollbacks and the history.

TEST_F(Rollout, ItGoesBackByItselfFromAServerThatIsSeenToBeBroken) {
  const PodTest is_new_server = [](const Version& pod) { return is_server(pod) && image_of(pod).ends_with(":b"); };
  for (const Workload workload : {Workload::Connect, Workload::Ray}) {
    for (PodTest Conditions::* fault : {&Conditions::crashes, &Conditions::fails_work}) {
      on(workload);
      conditions().*fault = is_new_server;
      command.options.preflight = rollout::Preflight::None;
      EXPECT_THAT(fails("b"), AllOf(HasSubstr("rolling back to revision 1"), HasSubstr("revision 1 is back")));
      EXPECT_THAT(cluster().tags(), Each("a"));
    }
  }
}

TEST_F(Rollout, ButNotForALackOfRoomNorFromASpecThatSomeoneElseStored) {
  on(Workload::Connect);
  command.options.preflight = rollout::Preflight::None;
  command.settings.timeout = 20s;
  for (Node& node : conditions().nodes) node.joins_after = 1h;
  EXPECT_THAT(fails("b"), Not(HasSubstr("rolling back")));
  on(Workload::Connect);
  command.options.preflight = rollout::Preflight::None;
  cluster().edit_spec({{"image", "lab.test/spark:crashes"}});
  EXPECT_THAT(fails(), AllOf(Not(HasSubstr("rolling back")), HasSubstr("rollout undo")));
}

TEST_F(Rollout, ARollbackOfOneGroupLeavesTheHeadAlone) {
  on(Workload::Ray);
  edit_head_container("env: [{name: LATER, value: x}]");
  command.options = {.plan = {.group = "cpu"}, .preflight = rollout::Preflight::None};
  const std::string head = cluster().world.servers().at(0)->uid;
  EXPECT_THAT(fails("crashes"), HasSubstr("is back"));
  EXPECT_EQ(cluster().world.servers().at(0)->uid, head);
  EXPECT_THAT(json::dump(spec()), HasSubstr("LATER"));
  EXPECT_THAT(cluster().tags(), Each("a"));
}

TEST_F(Rollout, ARestartThatFailsKeepsTheSpec) {
  on(Workload::Connect);
  command.options.preflight = rollout::Preflight::None;
  succeeds("b");
  conditions().crashes = [](const Version&) { return true; };
  cluster().auditor.allows_second_replacement = true;
  command.options.plan.restart = true;
  command.options.rollback_on_failure = true;
  EXPECT_THAT(fails(), Not(HasSubstr("rolling back")));
  EXPECT_EQ(spec()["image"], "lab.test/spark:b");
}

TEST_F(Rollout, ARestartThatIsKilledBeforeItsFirstMarkIsNoRevision) {
  on(Workload::Connect);
  command.options = {.plan = {.restart = true}, .preflight = rollout::Preflight::None};
  strike(InjectedFault::Kill, "create leases");
  roll();
  command.options.plan.restart = false;
  succeeds();
  EXPECT_THAT(cluster().revisions(), IsEmpty());
}

TEST_F(Rollout, ARestartDoesNotRelyOnSeeingItsOwnMarks) {
  on(Workload::Connect);
  command.options = {.plan = {.restart = true}, .preflight = rollout::Preflight::None};
  command.faults = [has_marked = false](int, const Call& call) mutable {
    has_marked = has_marked || call.right() == "patch pods";
    return has_marked && call.right() == "list pods" ? std::optional(InjectedFault::StaleRead) : std::nullopt;
  };
  succeeds();
  EXPECT_EQ(cluster().first_pods_left(), 0);
}

TEST_F(Rollout, ARunThatResumesAtTheWorkersAnswersForTheNewHeadToo) {
  on(Workload::Ray);
  conditions().crashes = [](const Version& pod) { return is_server(pod); };
  command.options.preflight = rollout::Preflight::None;
  strike(InjectedFault::Kill, "create pods/eviction");
  roll("b");
  cluster().world.timeline.sleep(5s);
  EXPECT_THAT(fails(), HasSubstr("container ray-head exited"));
  EXPECT_EQ(cluster().first_pods_left(), 2);
}

TEST_F(Rollout, UndoPassesOverARevisionThatNeverServed) {
  on(Workload::Connect);
  command.options = {.preflight = rollout::Preflight::None, .wait = false};
  succeeds("crashes");
  cluster().world.timeline.sleep(5s);
  command.options.wait = true;
  succeeds("b");
  command.options.undo_to = 0;
  succeeds();
  EXPECT_THAT(cluster().tags(), Each("a"));
}

TEST(Leases, NameTheirUserWithoutTheProcess) {
  const Time now = parse_time("2026-01-02T03:00:00Z").value();
  for (const auto& [identity, user] : StringMap{{"alice (root@vm, process 924)", "alice"},
                                                {"root@vm (process 924)", "root@vm"},
                                                {"other", "other"},
                                                {" (process 1)", " (process 1)"}}) {
    Json lease = yaml("{metadata: {name: a}, spec: {leaseDurationSeconds: 15, renewTime: '2026-01-02T03:00:00Z'}}");
    lease["spec"]["holderIdentity"] = identity;
    const api::Object object = api::decode_object(api::types::lease, lease);
    EXPECT_EQ(bookkeeping::live_holder(object, now), user);
    EXPECT_EQ(bookkeeping::live_holder(object, now + 17s), "");
  }
}

TEST_F(Rollout, ARunThatWasPausedPastItsLeaseWritesNothing) {
  on(Workload::Connect);
  command.options = {.image = "lab.test/spark:b", .preflight = rollout::Preflight::None};
  strike(InjectedFault::Pause, "create pods/eviction");
  EXPECT_THAT(fails(), HasSubstr("another run may have taken over"));
  EXPECT_EQ(cluster().revisions().back()["outcome"], "Succeeded");
}

TEST_F(Rollout, ADamagedHistoryIsKept) {
  for (const std::string& damaged : {std::string(R"({"version":1,"revis)"), std::string(20'000, '[')}) {
    on(Workload::Connect, false);
    const Json data = {{"data", {{"history", crypto::base64_encode(damaged)}}}};
    cluster().world.store.patch(history_secret(cluster().world), data, "kubectl-edit");
    EXPECT_THAT(refuses("b"), HasSubstr("is damaged"));
    EXPECT_EQ(history_secret(cluster().world)->body["data"], data["data"]);
  }
}

}  // namespace
}  // namespace sparkops::sim
