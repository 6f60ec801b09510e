#include "rollout/drain/farewell.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/logs/logs.hpp"

namespace sparkops::rollout {

Pending Farewell::save_logs(const std::vector<std::string>& uids, const api::Pod* server) {
  if (run_.options.log_folder.empty()) return done;
  std::vector<api::Pod> pods;
  for (const std::string& uid : uids) {
    if (const api::Pod* pod = run_.snapshot().find_pod(uid); pod != nullptr && !saved_.contains(uid))
      pods.push_back(*pod);
  }
  if (pods.empty()) return done;
  const std::filesystem::path folder = std::filesystem::path(run_.options.log_folder) / run_.ref().ns;
  const logs::Saved saved = logs::save_departing(run_.session(), run_.current(), server, pods, folder);
  if (saved.has_lost_file)
    throw Postponed(run_.error(Fault::Failed,
                               "its logs cannot be saved, so the pods stay: " + text::short_list(saved.missing),
                               "Run the command again, or leave out --save-logs."));
  for (const std::string& gap : saved.missing) run_.reporter.warning(gap);
  for (const api::Pod& pod : pods) saved_.insert(pod.meta.uid);
  run_.reporter.action(fmt::format("saved the logs of {} in {}", text::count(pods.size(), "pod"), folder.string()));
  run_.restart_timeout();
  return look_again();
}

Pending Farewell::save_logs(const Wave& wave) {
  std::vector<std::string> uids;
  std::ranges::transform(wave, std::back_inserter(uids), &Departure::uid);
  return save_logs(uids, run_.current().server());
}

Pending Farewell::save_logs(const api::Pod& server) {
  std::vector uids{server.meta.uid};
  for (const auto* pods : {&run_.snapshot().pods, &run_.snapshot().stand_in.pods}) {
    for (const api::Pod& pod : *pods) {
      if (pod.meta.owned_by(server.meta.uid)) uids.push_back(pod.meta.uid);
    }
  }
  return save_logs(uids, &server);
}

bool Farewell::is_idle(const WorkQuery& query) {
  return !run_.options.force || work_.look(query).state == model::Work::State::None;
}

void Farewell::note_what_ends(const WorkQuery& query) {
  if (run_.options.force) work_.look(query);
}

Pending Farewell::await_leave(const api::Pod& server) {
  if (Pending wait = work_.await_idle({.other_pod = &server})) return wait;
  if (Pending wait = save_logs(server)) return wait;
  note_what_ends({.other_pod = &server});
  return done;
}

bool Farewell::needs_clean_stop(const api::Pod& pod) const {
  const model::Shutdown* shutdown = run_.current().workload->shutdown();
  return shutdown != nullptr && pod.ready && shutdown->needs_clean_stop(pod);
}

std::optional<std::chrono::seconds> Farewell::idle_grace(const api::Pod& pod,
                                                         std::optional<std::chrono::seconds> short_grace) const {
  return needs_clean_stop(pod) ? std::nullopt : short_grace;
}

void Farewell::stop_cleanly(const api::Pod& server) {
  if (!needs_clean_stop(server)) return;
  run_.reporter.action("telling " + server.ref().brief() + " to stop, so that it closes its event log");
  try {
    inspect::PodProxy access(run_.client());
    run_.current().workload->shutdown()->stop(access, server);
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    // A server that stops gives no answer.
    if (!error.is_transient()) run_.reporter.warning("its event log may stay open: " + error.cause());
  }
}

void Farewell::hurry_deleted_servers() {
  const auto short_grace = run_.current().servers().wanted->short_grace;
  for (const api::Pod& pod : run_.snapshot().pods) {
    if (!pod.meta.deleting || !work_.was_just_idle(pod.meta.uid) || !hurried_.insert(pod.meta.uid).second) continue;
    if (needs_clean_stop(pod)) {
      stop_cleanly(pod);
    } else if (short_grace) {
      kube::if_possible([&] { return run_.single_attempt_client().remove(pod.ref(), {pod.meta.uid, short_grace}); });
    }
  }
}

}  // namespace sparkops::rollout
