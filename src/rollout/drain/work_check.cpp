#include "rollout/drain/work_check.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::rollout {
namespace {

using model::Work;

/// What a statement or a job says is for the terminal alone, because more people may read an Event or the history.
std::string describe(const Work& work, bool with_details) {
  constexpr std::size_t longest_detail = 60;
  StringMap detail_by_user;
  for (const model::Use& use : work.uses) {
    const bool shows_detail = with_details && (use.type == model::UseType::Statement ||
                                               (use.type == model::UseType::Job && use.session.empty()));
    if (use.awaited && use.type != model::UseType::Session && (!use.user.empty() || shows_detail))
      detail_by_user.try_emplace(use.user, shows_detail ? text::cut(use.detail, '\n').first : "");
  }
  std::vector<std::string> owners;
  for (const auto& [user, detail] : detail_by_user) {
    const std::string what = text::shortened(redact::text(detail), longest_detail);
    if (!user.empty()) owners.push_back("by " + user + (what.empty() ? "" : ": " + what));
    if (user.empty() && !what.empty()) owners.push_back(what);
  }
  return text::short_list(work.items) + (owners.empty() ? "" : " (" + text::short_list(std::move(owners)) + ")");
}

bool has_live_session(const Work& work) {
  return std::ranges::any_of(work.uses,
                             [](const model::Use& use) { return use.awaited && use.type == model::UseType::Session; });
}

std::vector<api::Pod> list_servers(kube::Client& client, const judge::Reconciliation& current) {
  StringMap labels = current.main_endpoint().backend.selector;
  // A label that a known server lacks would hide that server. A controller's next server has no clients yet, and may
  // stay hidden.
  std::erase_if(labels, [&](const auto& label) {
    return current.controller() == nullptr &&
           std::ranges::any_of(current.servers().pods,
                               [&](const judge::JudgedPod& server) { return !server.pod->meta.matches({label}); });
  });
  std::vector<api::Pod> pods = client.list_pods(current.plan.resource.ns, api::label_selector(labels));
  current.resource->kind->drop_strangers(current.snapshot().wanted, pods);
  // An executor may have been given its server's labels.
  std::erase_if(pods, [](const api::Pod& pod) {
    return std::ranges::count(pod.meta.owners, api::types::pod.kind, &api::Owner::kind) > 0;
  });
  return pods;
}

}  // namespace

Work WorkCheck::look(const WorkQuery& query) {
  // A server that hangs must not stretch --drain-timeout by much.
  const Duration left =
      run_.options.force ? Duration() : run_.settings.drain_timeout - run_.since(draining_since_.value_or(run_.now()));
  kube::Client client = left < longest_look
                            ? run_.client().with({.longest_call = std::max<Duration>(left, longest_look / 2)})
                            : run_.client();
  model::Waiver waiver = waiver_;
  waiver.unfetched_results = query.waives_unfetched_results;
  Work idle{Work::State::None};
  for (const api::Pod& server :
       query.other_pod != nullptr ? std::vector{*query.other_pod} : list_servers(run_.client(), run_.current())) {
    if (!server.active() || (!query.server.empty() && query.server != server.meta.uid)) continue;
    Work work = inspect::work_on(client, run_.current(), server, waiver);
    note_losses(server.meta.uid, model::losses_of(work));
    const bool is_idle = work.state == Work::State::None;
    seen_idle_[server.meta.uid] = is_idle ? run_.now() : Time();
    if (!work.why.empty()) work.why = server.ref().brief() + (is_idle ? " has no work to wait for: " : ": ") + work.why;
    if (!is_idle) return work;
    idle = std::move(work);
  }
  return idle;
}

Pending WorkCheck::await_idle(const WorkQuery& query) {
  if (run_.options.force) return done;
  const Time asked = run_.now();
  const Work work = look(query);
  if (work.state != Work::State::None) return wait_for(work, asked);
  if (Pending wait = conclude(asked)) return wait;
  work.why.empty() ? run_.reporter.success_once("no work is running") : run_.reporter.note(work.why);
  return done;
}

bool WorkCheck::was_just_idle(const std::string& uid) const {
  const auto seen = seen_idle_.find(uid);
  return seen != seen_idle_.end() && run_.since(seen->second) < std::chrono::seconds(3);
}

Pending WorkCheck::conclude(Time asked) {
  if (run_.since(asked) >= longest_look)
    return Wait{.what = "the server to list its work within " + format_duration(longest_look),
                .hint = run_.options.force_hint()};
  draining_since_.reset();
  running_work_ = {};
  return done;
}

Wait WorkCheck::wait_for(const Work& work, Time asked, const std::string& aftermath) {
  const bool is_running = work.state == Work::State::Running;
  // --idle-for waits for no work, but one lost answer must not end the run.
  const Duration patience = run_.options.idle_for && !is_running ? longest_look : run_.settings.drain_timeout;
  const std::string limit = format_duration(patience);
  if (!draining_since_) draining_since_ = asked;
  if (run_.since(*draining_since_) >= patience) {
    const bool has_actors = text::contains_any(text::short_list(work.items), {"actor ", "deployment "});
    const Error error = run_.error(
        Fault::Refused,
        is_running ? fmt::format("work is still running after {}: {}", limit, describe(work, false))
                   : fmt::format("it cannot be asked for its running work, after {} of trying: {}", limit, work.why),
        aftermath + "Wait, or raise --drain-timeout. " +
            (has_actors ? "--end-actors NAME lets one actor or deployment end. " : "") +
            (has_live_session(work) ? "--session-idle says how long a session stays live. " : "") +
            run_.options.force_hint());
    if (is_running) throw StillBusy(error, describe(work, false));
    throw Error(error);
  }
  run_.restart_timeout();
  // A busy server is asked as often as it can answer in half of its time. Its work changes with every look, so that is
  // printed less often.
  const std::chrono::seconds between_lines(has_live_session(work) ? 20 : 5);
  Wait wait{.interval = std::clamp<Duration>(run_.since(asked), Duration(100), std::chrono::seconds(1)),
            .is_interval_fixed = true};
  wait.what = is_running ? running_work_.get(run_.runtime(), between_lines,
                                             [&] { return "running work: " + describe(work, true); })
                         : fmt::format("the server to say whether it has work, for up to {}: {}", limit, work.why);
  return wait;
}

}  // namespace sparkops::rollout
