#include "rollout/handover/obstacles.hpp"

#include "rollout/checks/checks.hpp"
#include "rollout/handover/services.hpp"
#include "rollout/run/pods.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/network_policy.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/rbac/rights.hpp"

namespace sparkops::rollout {
namespace {

void require_room_for_stand_in(Run& run) {
  api::Usage stand_in;
  for (model::PodTemplate pods : run.current().desired.pods) {
    if (pods.role == model::Role::Server) pods.pod = stand_in_manifest(run.current());
    if (pods.replicas > 0) api::add_usage(stand_in, api::pod_usage(admitted_spec(run, pods)), pods.replicas);
  }
  // It runs beside the old pods first, and then beside the new ones.
  api::Usage later;
  api::add_usage(later, stand_in, 2);
  for (const api::Pod& pod : run.snapshot().pods) {
    if (!pod.finished()) api::add_usage(later, api::pod_usage(pod.spec.unpack()), -1);
  }
  for (auto& [name, amount] : stand_in) amount = std::max(amount, later[name]);
  require_quota(run, stand_in, "with a stand-in");
}

std::string find_obstacle(Run& run) {
  const judge::Reconciliation& current = run.current();
  if (current.workload->handover() == nullptr) return "only a SparkConnect can have a stand-in";
  if (std::string why = current.workload->handover()->why_only_one(); !why.empty()) return why;
  if (!run.snapshot().may_make_pods()) return "the cluster's defaults let this run make no pod";
  if (run.options.rotate_token) return "a stand-in would start with the old token";
  if (const std::string queue = judge::queue_of(current);
      !queue.empty() && run.settings.strategy == config::Strategy::Auto)
    return "a second server could preempt others in Kueue's queue " + queue;
  if (current.desired.cannot_build) return "we " + current.desired.cannot_build->cause;
  for (const auto& [endpoint, gate] : current.routes.gates) {
    if (gate.must_seal_first || !gate.once_sealed.empty())
      return fmt::format("the route to {} has a change that waits for `expose`", name_of(endpoint));
  }
  if (!current.routes.unread.empty()) return current.routes.unread.begin()->second.cause;
  const std::string ns = run.ref().ns;
  const std::vector<std::string> missing = rbac::lacking(run.client(), {{"create", api::types::job, ns},
                                                                        {"patch", api::types::job, ns},
                                                                        {"list", api::types::job, ns},
                                                                        {"delete", api::types::job, ns},
                                                                        {"delete", api::types::pod, ns},
                                                                        {"patch", api::types::service, ns}});
  if (!missing.empty()) return "it takes the right to " + text::join(missing);
  for (const model::PodTemplate& pods : current.desired.pods) {
    if (std::string why = why_only_one(run, pods.pod, pods.role == model::Role::Server); !why.empty()) return why;
  }
  const std::string policy = inspect::policy_that_tells_apart(
      run.client(), ns, json::string_map(current.servers().wanted->pod, "metadata.labels"),
      json::string_map(stand_in_manifest(current), "metadata.labels"));
  if (!policy.empty())
    return fmt::format("the NetworkPolicy {} selects by a label that a stand-in cannot have", policy);
  if (run.snapshot().stand_in.server() == nullptr) require_room_for_stand_in(run);
  return {};
}

}  // namespace

std::string obstacle_to_handover(Run& run) {
  std::string obstacle;
  require(run, {"room for a stand-in", "--strategy=restart", [&](Run&) {
                  try {
                    obstacle = find_obstacle(run);
                  } catch (const Error& error) {
                    if (error.is_transient() || error.fault() == Fault::Interrupted) throw;
                    obstacle = error.cause();
                  }
                }});
  return obstacle;
}

}  // namespace sparkops::rollout
