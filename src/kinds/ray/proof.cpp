#include "kinds/ray/proof.hpp"

#include "sparkops/base/version.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::ray {
namespace {

using Verdict = model::Proof::Verdict;

// Its tasks ask for no resource, so they wait for no one and take from no one. An exception that is not caught exits
// with 1. Any other way to end says nothing against the cluster.
constexpr std::string_view script = R"(
import sys, time, ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
def give_up(why):
    print(why, flush=True)
    sys.exit(3)
ray.init(log_to_driver=False)
wanted, deadline = set(sys.argv[1:]), time.time() + 30
while missing := wanted - set(nodes := {n["NodeManagerAddress"]: n["NodeID"] for n in ray.nodes() if n["Alive"]}):
    if time.time() > deadline: give_up("Ray lists no node at " + ", ".join(missing))
    time.sleep(0.5)
task = ray.remote(num_cpus=0)(lambda: 1)
places = [NodeAffinitySchedulingStrategy(nodes[ip], soft=False) for ip in wanted] or ["DEFAULT"]
try:
    ray.get([task.options(scheduling_strategy=place).remote() for place in places], timeout=120)
except ray.exceptions.GetTimeoutError:
    give_up("the task did not end within two minutes")
except (ray.exceptions.OutOfMemoryError, ray.exceptions.TaskUnschedulableError) as error:
    give_up("the task found no room: " + type(error).__name__)
)";

std::string id_prefix() {
  return std::string(product_name) + "-proof-";
}

std::string entrypoint_for(const model::ProofRequest& request) {
  std::string command = "\"$(command -v python || echo python3)\" -c " + text::shell_quote(script);
  for (const api::Pod& worker : request.workers) command += " " + text::shell_quote(worker.ip);
  return command;
}

model::Proof verdict_on(const Json& job, const model::ProofRequest& request) {
  if (json::text(job, "status") == "SUCCEEDED")
    return {Verdict::Passed, request.workers.empty() ? "ran a job" : "ran a job with a task on a worker"};
  const std::vector<std::string> lines =
      text::split(text::trim(text::without_colours(json::text(job, "message"))), '\n');
  const std::string last = lines.empty() ? "Ray does not say why" : text::shortened(text::trim(lines.back()), 300);
  if (json::integer(job, "driver_exit_code") == 1) return {Verdict::Failed, "a job fails: " + last};
  return {Verdict::Untried, last};
}

}  // namespace

model::Proof prove_by_job(Dashboard dashboard, const model::ProofRequest& request) {
  const std::string id = id_prefix() + request.id;
  const model::PodReply reply = dashboard.get("/api/jobs/" + id);
  if (reply.outcome != inquiry::Outcome::Answered)
    return {dashboard.is_on() ? Verdict::Unanswered : Verdict::Untried,
            "the Ray dashboard does not answer: " + reply.body};
  const Json job = json::parse_or_null(reply.body);
  if (reply.status == 404) {
    try {
      dashboard.send("POST", "/api/jobs/", {{"submission_id", id}, {"entrypoint", entrypoint_for(request)}});
    } catch (const Error& error) {
      if (error.fault() != Fault::Failed) throw;
      return {Verdict::Unanswered, error.cause()};  // The agent that runs jobs starts after the dashboard.
    }
  } else if (!inquiry::is_ok(reply) || !job.is_object()) {
    return {reply.status >= 500 ? Verdict::Unanswered : Verdict::Untried,
            fmt::format("the Ray dashboard answered {}", reply.status)};
  }
  if (!has_ended(job)) return {Verdict::Pending, "a first job"};
  try {
    dashboard.send("DELETE", "/api/jobs/" + id, {});
  } catch (const Error& error) {
    if (error.fault() != Fault::Failed) throw;  // If it cannot be deleted, its record stays, as any job's does.
  }
  return verdict_on(job, request);
}

bool is_proof(const Json& job) {
  return json::text(job, "submission_id").starts_with(id_prefix());
}

}  // namespace sparkops::ray
