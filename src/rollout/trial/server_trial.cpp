#include "rollout/trial/server_trial.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/inspect/network_policy.hpp"

namespace sparkops::rollout {
namespace {

bool tells_of_lost_connection(std::string_view line) {
  return text::contains_any(text::lower(line), {"failed to connect", "connection refused", "connectexception",
                                                "timed out", "no route to host", "unknownhost", "name resolution"});
}

Ruling still_open(const std::string& awaited = {}) {
  return {Ruling::Kind::Open, awaited.empty() ? "" : ": " + awaited};
}

}  // namespace

Ruling ServerTrial::rule(const api::Pod& server, const std::vector<api::Pod>& pods) {
  server_ = &server;
  held_up_.clear();
  members_.clear();
  for (const api::Pod& pod : pods) {
    if (pod.meta.owned_by(server.meta.uid) || pod.meta.label("job-name").starts_with(job_.name + "-"))
      members_.push_back(&pod);
  }
  // Without this, a stand-in on trial would look like one that has come back.
  if (trial_.stands_in && !server.meta.annotations.contains(api::keys::serves))
    annotate(run_, server, {{api::keys::serves, model::StandIn::unused}});

  std::optional<Ruling> ruling = of_trouble(server);
  for (const api::Pod* member : members_) {
    if (!ruling) ruling = of_trouble(*member);
  }
  if (!ruling) ruling = of_server();
  // The workers start as soon as the server answers, while its probes are still to pass.
  if (answered_ && (!ruling || ruling->kind == Ruling::Kind::Open)) {
    const std::optional<Ruling> workers = of_workers(pods);
    if (!ruling) ruling = workers;
  }
  if (!ruling) ruling = of_executors();
  if (!ruling) ruling = of_work();
  if (trial_.stands_in && ruling->kind == Ruling::Kind::Passed) job_.keep();
  if (ruling->kind != Ruling::Kind::Open) return *ruling;
  if (run_.is_overdue()) return of_timeout(ruling->cause);
  const std::string why = held_up_.empty() ? ruling->cause : held_up_;
  if (why.empty() && run_.since(job_.began) < std::chrono::seconds(5)) return {};
  return {Ruling::Kind::Open, "the trial of " + trial_.what() + why};
}

Ruling ServerTrial::failure_of(const api::Pod& pod, const std::string& cause, std::string hint) const {
  if (&pod != server_)
    return {Ruling::Kind::Failed, fmt::format("its {}: {}", trial_.starts_executor ? "executor" : "worker", cause),
            std::move(hint)};
  if (!trial_.is_only_for_workers) return {Ruling::Kind::Failed, cause, std::move(hint)};
  // A server that is only there for the workers is not what is on trial.
  return {Ruling::Kind::NotTried,
          fmt::format("a {} for them did not start: {}", trial_.set, text::cut(cause, '\n').first)};
}

/// A trial lacks the labels by which a NetworkPolicy may let the real pods talk to each other, or to anything.
std::optional<Ruling> ServerTrial::network_policy_in_the_way() {
  const std::string policy = inspect::policy_that_tells_apart(
      run_.client(), run_.ref().ns, json::string_map(run_.current().servers().wanted->pod, "metadata.labels"),
      server_->meta.labels);
  if (policy.empty()) return std::nullopt;
  return Ruling{Ruling::Kind::NotTried,
                fmt::format("the NetworkPolicy {} selects by labels that a trial cannot have", policy)};
}

Ruling ServerTrial::of_crash(const api::Pod& pod, const judge::Trouble& trouble) {
  constexpr std::size_t telling_lines = 15;
  if (!trouble.crashed_container.empty()) {
    const auto log =
        kube::if_possible([&] { return run_.client().logs(pod.ref(), {.container = trouble.crashed_container}); });
    std::vector<std::string> lines = judge::last_words(log.value, telling_lines);
    std::erase_if(lines, [](const std::string& line) { return !tells_of_lost_connection(line); });
    if (auto ruling = lines.empty() ? std::nullopt : network_policy_in_the_way()) return *ruling;
    if (&pod != server_ && text::contains(text::join(lines), server_->ip + ":"))
      return {Ruling::Kind::NotTried, "the network does not let the trial's pods reach each other"};
  }
  return failure_of(pod, trouble.cause, trouble.hint);
}

std::optional<Ruling> ServerTrial::of_trouble(const api::Pod& pod) {
  const std::optional<PodTrouble> trouble = diagnoser_.diagnose(pod);
  if (!trouble) return std::nullopt;
  if (held_up_.empty()) held_up_ = ": " + text::cut(trouble->cause, '\n').first;
  if (trouble->has_found_no_node())
    return Ruling{Ruling::Kind::NotTried, "there is no room for " + pod.ref().brief() + ": " + trouble->cause};
  if (trouble->kind == PodTrouble::Kind::Scheduling) return std::nullopt;
  if (!pod.reason.empty()) return Ruling{Ruling::Kind::NotTried, "its node put it out: " + pod.reason};
  if (trouble->is_hopeless) return of_crash(pod, *trouble);
  return trouble->kind == PodTrouble::Kind::Crash ? std::optional(still_open()) : std::nullopt;
}

std::optional<Ruling> ServerTrial::of_server() {
  if (served_) return std::nullopt;
  if (server_->phase != api::PodPhase::Running || (!answered_ && !answers(run_, *server_))) return still_open();
  if (!answered_) answered_ = run_.now();
  if (trial_.time_for_probes == Duration::zero() || server_->ready) {
    served_ = run_.now();
    run_.tried_digests.merge(drift::digests_of(*server_));
    run_.restart_timeout();
    if (!trial_.is_only_for_workers) run_.reporter.success(trial_.what() + " serves");
    return std::nullopt;
  }
  if (run_.since(*answered_) < trial_.time_for_probes) return still_open();
  return failure_of(*server_, "it answers, and its probes do not pass" + job_.last_event(*server_),
                    "Correct the probes. --preflight=image leaves them out.");
}

/// A worker's own probes may ask for more than a trial has, such as Serve. So it only has to run a task in the end.
std::optional<Ruling> ServerTrial::of_workers(const std::vector<api::Pod>& pods) {
  std::optional<Ruling> ruling;
  for (std::size_t index = 0; index < trial_.workers.size(); ++index) {
    const Trial& worker = trial_.workers[index];
    const std::string job = job_.create_worker(index, worker.pod, *server_);
    const api::Pod* pod = pod_of_job(pods, job);
    if (const auto why = pod == nullptr ? job_.why_no_pod(job, *answered_, std::chrono::seconds(10)) : std::nullopt)
      return Ruling{Ruling::Kind::NotTried, why->cause()};
    const bool has_had_its_time = served_ && run_.since(*served_) >= worker.time_for_probes;
    if (pod == nullptr || pod->phase != api::PodPhase::Running || !(pod->ready || has_had_its_time))
      ruling = still_open("a worker of " + worker.set + " to join");
  }
  return ruling;
}

std::optional<Ruling> ServerTrial::of_executors() const {
  const auto ready = std::ranges::count_if(members_, [](const api::Pod* pod) { return pod->ready && pod->active(); });
  const std::int64_t wanted = trial_.stands_in ? run_.current().executors()->wanted_count() : 0;
  if (ready >= wanted) return std::nullopt;
  return still_open(fmt::format("its executors, of which {} of {} are ready", ready, wanted));
}

Ruling ServerTrial::of_work() {
  using Verdict = model::Proof::Verdict;
  constexpr std::chrono::seconds longest_request(40);
  job_.extend_deadline(longest_request);
  const model::Proof proof = prover_.prove(*server_, members_);
  if (proof.verdict == Verdict::Pending) return still_open(proof.words);
  if (proof.verdict == Verdict::Failed) return {Ruling::Kind::Failed, proof.words};
  if (proof.verdict == Verdict::Untried && !proof.words.empty()) {
    // A stand-in whose executors are ready can serve. Under dynamic allocation, those that were asked for must be.
    if (!trial_.stands_in || !std::ranges::all_of(members_, &api::Pod::ready))
      return {Ruling::Kind::NotTried, proof.words};
    run_.reporter.warning(fmt::format("not tried: a query on {}, because {}", server_->ref().brief(), proof.words));
  } else if (!proof.words.empty()) {
    run_.reporter.success("the trial " + proof.words);
  }
  for (const api::Pod* member : members_) run_.tried_digests.merge(drift::digests_of(*member));
  return {.kind = Ruling::Kind::Passed, .lacks_proof = proof.verdict == Verdict::Untried && !proof.words.empty()};
}

Ruling ServerTrial::of_timeout(const std::string& awaited) {
  if (auto ruling = network_policy_in_the_way()) return *ruling;
  const std::string why = held_up_.empty() ? awaited + job_.last_event(*server_) : held_up_;
  return failure_of(served_ && !members_.empty() ? *members_.front() : *server_,
                    "it did not get there within " + format_duration(run_.settings.timeout) + why,
                    "Raise --timeout if it is only slow.");
}

}  // namespace sparkops::rollout
