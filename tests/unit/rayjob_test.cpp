#include "sparkops/kinds/rayjob.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/kinds/ray/nested.hpp"
#include "support/delegated.hpp"

namespace sparkops::testing {
namespace {

judge::Resource ray_job(const std::string& status, const std::string& mode = "K8sJobMode") {
  judge::Resource job = with_status(rayjob::kind(), "rayjob", "{rayClusterName: train-x, jobId: j1, " + status + "}");
  patch_spec(job, {{"submissionMode", mode}});
  add_running_pod(job, "head", {{"ray.io/cluster", "train-x"}, {"ray.io/node-type", "head"}});
  return job;
}

}  // namespace

TEST(RayJob, SucceedsOnlyWhereRayAndKubeRayBothSaySo) {
  for (const auto& [status, standing] : StringMap{
           {"jobDeploymentStatus: Waiting", "Starting"},
           {"jobDeploymentStatus: Running, jobStatus: RUNNING", "Running"},
           {"jobDeploymentStatus: Retrying, jobStatus: FAILED", "Starting"},
           {"jobDeploymentStatus: Complete, jobStatus: SUCCEEDED", "Succeeded"},
           {"jobDeploymentStatus: Complete, jobStatus: STOPPED", "Failed: it is Complete/STOPPED"},
           {"jobDeploymentStatus: Failed, jobStatus: RUNNING, reason: DeadlineExceeded", "Failed: DeadlineExceeded"},
           {"jobDeploymentStatus: ValidationFailed", "Failed"}})
    EXPECT_TRUE(state_of(ray_job(status)).starts_with(standing)) << state_of(ray_job(status));
}

TEST(RayJob, FindsItsOutputInEverySubmissionMode) {
  const auto output = [](const judge::Resource& job) {
    const model::Output found = judge::load_workload(job)->output().value();
    return found.set + "|" + found.container + "|" + found.job;
  };
  const std::string running = "jobDeploymentStatus: Running, jobStatus: RUNNING";
  EXPECT_EQ(output(ray_job(running)), "submitter||");
  EXPECT_EQ(output(ray_job(running, "SidecarMode")), "head|ray-job-submitter|");
  EXPECT_EQ(output(ray_job(running, "HTTPMode")), "||j1");
  EXPECT_EQ(output(ray_job("jobDeploymentStatus: Waiting", "InteractiveMode")), "||");
  judge::Resource ended = ray_job("jobDeploymentStatus: Complete, jobStatus: SUCCEEDED");
  EXPECT_EQ(output(ended), "||j1") << "its submitter is gone, and its cluster is not";
  ended.snapshot.pods.clear();
  EXPECT_EQ(output(ended), "||");
}

TEST(RayJob, IsNeverEditedOrRestarted) {
  const judge::Resource job = ray_job("jobDeploymentStatus: Running, jobStatus: RUNNING");
  EXPECT_EQ(judge::load_workload(job)->rolling(), nullptr);
  EXPECT_NE(refusals_of(job, {.restart = true, .may_rerun = true}), "");
  for (const char* patch :
       {"{suspend: true, shutdownAfterJobFinishes: true}", "{rayClusterSpec: {rayVersion: 2.55.0}}"})
    EXPECT_NE(refusals_of(with_edit(job, patch)), "");
}

TEST(RayJob, ThatKubeRayWouldFailIsNotStored) {
  const judge::Resource job = ray_job("jobDeploymentStatus: Running");
  for (const auto& [patch, field] : StringMap{{"{suspend: true}", "spec.suspend"},
                                              {"{activeDeadlineSeconds: 0}", "spec.activeDeadlineSeconds"},
                                              {"{runtimeEnvYAML: 'pip: [a'}", "spec.runtimeEnvYAML"}}) {
    const judge::Resource edited = with_edit(job, patch);
    EXPECT_THAT(error_of([&] { judge::reconcile(edited); }), HasSubstr(field));
  }
}

TEST(RayJob, IsNotTheSameAsItsPodsAfterAnEdit) {
  judge::Resource job = ray_job("jobDeploymentStatus: Running");
  EXPECT_EQ(judge::reconcile(job).plan.verdict, model::Verdict::Unknown) << "its cluster cannot be read";
  add_child(job, ray::type, "train-x", {{"spec", job.snapshot.spec()["rayClusterSpec"]}});
  job.snapshot.wanted.meta.generation = 1;
  EXPECT_EQ(judge::reconcile(job).plan.verdict, model::Verdict::Same);
  patch_spec(job, yaml("{rayClusterSpec: {rayVersion: 2.55.0}}"));
  EXPECT_EQ(judge::reconcile(job).plan.verdict, model::Verdict::Unknown) << "the write has no time";
  job.snapshot.wanted.meta.writers = {{.time = now(), .wrote_spec = true}};
  EXPECT_EQ(judge::reconcile(job).plan.verdict, model::Verdict::Differs);
  EXPECT_TRUE(judge::reconcile(job).plan.in_sync());
}

TEST(RayJob, KeepsItsRouteFromAClusterThatInheritsTheAnnotation) {
  api::Object cluster{.meta = {.owners = {{"ray.io/v1", "RayJob", "train", "uid"}}}};
  EXPECT_FALSE(ray::kind().holder_of(cluster));
  cluster.meta.annotations[api::keys::expose] = "{}";
  EXPECT_EQ(ray::kind().holder_of(cluster).value().type, ray::job_type);
  cluster.meta.writers = {{.manager = "kubectl-sparkops", .annotations = {api::keys::expose}}};
  EXPECT_FALSE(ray::kind().holder_of(cluster)) << "an earlier release exposed the cluster itself";
}

}  // namespace sparkops::testing
