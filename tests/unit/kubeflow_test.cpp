#include "sparkops/kinds/kubeflow.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/kinds/apache.hpp"
#include "support/delegated.hpp"

namespace sparkops::testing {
namespace {

judge::Resource kubeflow_job(const std::string& state) {
  judge::Resource job = with_status(kubeflow::application_kind(), "kubeflow",
                                    "{submissionID: first, applicationState: {state: " + state + "}}");
  add_running_pod(job, "report-driver", {{"spark-role", "driver"}},
                  yaml("{containers: [{name: spark-kubernetes-driver, image: 'lab.test/spark:a'}]}"));
  return job;
}

}  // namespace

TEST(KubeflowApplication, HasTheImageThatTheOperatorPassesLast) {
  judge::Resource job = with_edit(
      kubeflow_job("RUNNING"),
      "{image: 'top:1', sparkConf: {spark.kubernetes.driver.container.image: 'conf:1'}, executor: {image: 'own:1'}}");
  EXPECT_EQ(judge::reconcile(job).desired.pods.front().image(), "top:1");
  EXPECT_EQ(judge::reconcile(job).desired.pods.back().image(), "own:1");
}

TEST(KubeflowApplication, SharesNoStoredNameWithApaches) {
  const api::Ref apaches{apache::kind().info().type, "ml", "pi"};
  const api::Ref kubeflows{kubeflow::application_kind().info().type, "ml", "pi"};
  EXPECT_EQ(apaches.brief(), "sparkapplication/pi");
  EXPECT_EQ(bookkeeping::bookkeeping_name(apaches), "sparkops-sparkapplication-pi");
  EXPECT_EQ(kubeflows.brief(), "sparkapplication.sparkoperator.k8s.io/pi");
  EXPECT_NE(bookkeeping::bookkeeping_name(kubeflows), bookkeeping::bookkeeping_name(apaches));
}

TEST(KubeflowApplication, IsRunAgainOnlyWithConsent) {
  for (const char* state : {"RUNNING", "COMPLETED", "FAILED"}) {
    const judge::Resource edited = with_edit(kubeflow_job(state), "{executor: {instances: 3}}");
    EXPECT_THAT(effects_in(judge::reconcile(edited).plan), HasSubstr("submits the job again")) << state;
    EXPECT_THAT(refusals_of(edited), HasSubstr("submits it again")) << state;
    EXPECT_EQ(refusals_of(edited, {.may_rerun = true}), "") << state;
    const judge::Resource expiring = with_edit(kubeflow_job(state), "{timeToLiveSeconds: 600}");
    EXPECT_THAT(effects_in(judge::reconcile(expiring).plan), HasSubstr("an operator before 2.5.1")) << state;
    EXPECT_NE(refusals_of(expiring), "") << state;
    EXPECT_EQ(judge::reconcile(expiring).controller()->run, "") << "a later operator starts no run to wait for";
  }
  EXPECT_NE(refusals_of(with_edit(kubeflow_job("RUNNING"), "{suspend: true}")), "");
}

TEST(KubeflowApplication, AFileTakesNothingOutThatAWebhookOrARestartPutIn) {
  judge::Resource job = kubeflow_job("RUNNING");
  const Json file = job.snapshot.spec();
  patch_spec(job, judge::load_workload(job)->rolling()->with_restart(now()).value().spec);
  patch_spec(job, yaml("{restartPolicy: {type: Never}, driver: {cores: 1}, deps: {}, suspend: false}"));
  judge::import_spec(job, file, judge::CrdSchema());
  EXPECT_TRUE(judge::reconcile(job).plan.in_sync());
}

TEST(KubeflowApplication, NamesAnEditThatTheOperatorMissed) {
  judge::Resource job = kubeflow_job("RUNNING");
  patch_spec(job, yaml("{timeToLiveSeconds: 600}"));
  EXPECT_TRUE(judge::reconcile(job).plan.in_sync());
  patch_spec(job, yaml("{image: 'lab.test/spark:b'}"));
  const judge::Reconciliation reconciliation = judge::reconcile(job);
  EXPECT_THAT(reconciliation.plan.steps.at(0).reasons.at(0), HasSubstr("missed the edit of spec.image"));
  EXPECT_THAT(reconciliation.plan.steps.at(0).held_back, ::testing::Optional(HasSubstr("runs the job again")));
  EXPECT_EQ(reconciliation.plan.restarts(), 0U);
}

TEST(KubeflowApplication, IsUnknownWhereItsDriverMayBeOfAnotherSpec) {
  const judge::Resource unedited = kubeflow_job("RUNNING");
  EXPECT_EQ(judge::reconcile(unedited).plan.verdict, model::Verdict::Same);
  for (const char* patch : {"{image: 'other.test/jobs:a'}", "{driver: {memory: 7g}}"}) {
    judge::Resource job = kubeflow_job("RUNNING");
    patch_spec(job, yaml(patch));
    const judge::Reconciliation reconciliation = judge::reconcile(job);
    EXPECT_EQ(reconciliation.plan.verdict, model::Verdict::Unknown) << patch;
    EXPECT_THAT(reconciliation.plan.doubts.at(0).pods, ElementsAre("report-driver"));
  }
}

TEST(KubeflowApplication, EndsOnlyInAFinalState) {
  for (const auto& [state, standing] : StringMap{{"SUBMITTED", "Starting"},
                                                 {"RUNNING", "Running"},
                                                 {"SUCCEEDING", "Running"},
                                                 {"UNKNOWN", "Running"},
                                                 {"FAILING", "Degraded"},
                                                 {"SUBMISSION_FAILED", "Degraded"},
                                                 {"COMPLETED", "Succeeded"},
                                                 {"FAILED", "Failed"}})
    EXPECT_TRUE(state_of(kubeflow_job(state)).starts_with(standing)) << state_of(kubeflow_job(state));
}

TEST(KubeflowApplication, MovesEachImageWhereItIsSetAndNeverTriesTheMainClass) {
  judge::Resource job = kubeflow_job("RUNNING");
  patch_spec(job, yaml("{executor: {image: 'own:1'}, sparkConf: {spark.kubernetes.driver.container.image: 'own:2'}}"));
  judge::edit_spec(job, judge::load_workload(job)->rolling()->with_image("new:1", "").spec);
  EXPECT_THAT(job.snapshot.spec().dump(), Not(HasSubstr("own:")));
  const judge::Reconciliation reconciliation = judge::reconcile(job);
  const model::Trials trials = reconciliation.workload->rolling()->trials(reconciliation.desired, {"driver"});
  EXPECT_TRUE(trials.server.is_null());
  EXPECT_EQ(trials.images.at(1).image, "new:1");
}

TEST(KubeflowSchedule, LeavesItsRunsAloneAndSharesItsAddressWithThem) {
  const judge::Resource schedule =
      with_status(kubeflow::schedule_kind(), "kubeflow", "{scheduleState: Scheduled, nextRun: '2027-01-01T03:00:00Z'}");
  EXPECT_EQ(state_of(schedule), "Scheduled: the next run is at 2027-01-01T03:00:00Z");
  const judge::Resource edited = with_edit(schedule, "{schedule: '0 4 * * *', template: {image: 'new:1'}}");
  EXPECT_EQ(effects_in(judge::reconcile(edited).plan),
            "it takes hold only after the run at 2027-01-01T03:00:00Z\nit reaches only later runs\n");
  EXPECT_EQ(refusals_of(edited), "");
  EXPECT_THAT(refusals_of(schedule, {.restart = true, .may_rerun = true}), HasSubstr("never restarted"));

  judge::Resource run = kubeflow_job("RUNNING");
  run.snapshot.wanted.meta.labels =
      run.snapshot.stored->meta.labels = {{"sparkoperator.k8s.io/scheduled-app-name", "nightly"}};
  run.snapshot.holder = schedule.snapshot.wanted;
  EXPECT_EQ(judge::reconcile(run).endpoints.at(0).backend.selector,
            judge::reconcile(schedule).endpoints.at(0).backend.selector);
  EXPECT_THAT(refusals_of(with_edit(run, "{image: 'new:1'}"), {.may_rerun = true}), HasSubstr("one run of a schedule"));
}

}  // namespace sparkops::testing
