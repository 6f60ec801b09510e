#include "sparkops/inspect/diagnosis.hpp"

#include <algorithm>
#include <ranges>

#include "sparkops/base/text.hpp"
#include "sparkops/inspect/events.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::inspect {
namespace {

/// The last Warning, except the kubelet's bare "Error: ErrImagePull", which follows the Event that has the cause.
std::optional<judge::Event> telling_event(const std::vector<judge::Event>& events) {
  for (const judge::Event& event : events | std::views::reverse) {
    if (event.is_warning && !text::is_one_of(event.message, {"Error: ErrImagePull", "Error: ImagePullBackOff"}))
      return event;
  }
  return std::nullopt;
}

}  // namespace

judge::Diagnosis diagnose(kube::Client& client, const judge::Reconciliation& reconciliation,
                          const judge::Standing& standing) {
  judge::Diagnosis diagnosis{judge::advise(reconciliation, standing)};
  if (standing.is_well() || standing.state == judge::State::RollingOut || standing.state == judge::State::Stale ||
      standing.state == judge::State::Queued || !standing.lost_applications.empty())
    return diagnosis;
  const judge::BlamedPod blamed = judge::blamed_pod(reconciliation, standing);
  const api::Object& resource = reconciliation.snapshot().wanted;
  const api::Pod* pod = blamed.judged != nullptr ? blamed.judged->pod : nullptr;
  const auto events = kube::if_possible([&] {
    return pod != nullptr ? list_events(client, pod->ref(), pod->meta.uid)
                          : list_events(client, resource.ref(), resource.meta.uid);
  });
  diagnosis.event = telling_event(events.value);
  if (events.unread) diagnosis.unread.push_back(text::cut(events.unread->cause(), ':').first);
  if (blamed.container == nullptr) return diagnosis;

  const auto log = kube::if_possible([&] { return telling_log(client, *pod, blamed.container->name); });
  if (log.unread) diagnosis.unread.push_back(text::cut(log.unread->cause(), ':').first);
  diagnosis.log = judge::error_lines(log.value);
  if (diagnosis.log.empty() && (standing.state != judge::State::Starting || standing.is_overdue))
    diagnosis.log = judge::last_words(log.value, 3);
  return diagnosis;
}

}  // namespace sparkops::inspect
