#include <algorithm>

#include "sparkops/base/version.hpp"
#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

std::optional<model::OperatorMode> operator_evidence(const model::Snapshot& snapshot) {
  std::optional<Time> ours;
  std::optional<Time> theirs;
  const auto weigh = [&](const api::Writer& writer, Time time) {
    // Any other field manager whose name starts with "kubectl" is a person, and no operator.
    if (writer.manager.starts_with("kubectl") && writer.manager != product_name) return;
    std::optional<Time>& latest = writer.manager == product_name ? ours : theirs;
    latest = std::max(latest.value_or(time), time);
  };
  for (const api::Writer& writer : snapshot.wanted.meta.writers) {
    if (writer.wrote_status) weigh(writer, writer.time);
  }
  for (const api::Pod& pod : snapshot.pods) {
    const auto creator = std::ranges::find_if(pod.meta.writers, &api::Writer::wrote_spec);
    if (creator != pod.meta.writers.end() && pod.meta.owned_by(snapshot.wanted.meta.uid))
      weigh(*creator, pod.meta.created);
  }
  // Apache's operator may adopt an application by adding only its finalizer, if the status needs no change.
  const std::string finalizer = snapshot.wanted.type.resource() + "/finalizer";
  const Json::array_t& finalizers = json::list(snapshot.wanted.body, "metadata.finalizers");
  if (std::ranges::find(finalizers, Json(finalizer)) != finalizers.end()) return model::OperatorMode::Present;
  if (!ours && !theirs) return snapshot.rejection.empty() ? std::nullopt : std::optional(model::OperatorMode::Present);
  // Times are in whole seconds. In a tie, waiting for an operator is the safer guess.
  return theirs >= ours ? model::OperatorMode::Present : model::OperatorMode::Absent;
}

}  // namespace sparkops::cluster
