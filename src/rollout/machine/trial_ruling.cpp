#include "rollout/machine/trial_ruling.hpp"

#include <algorithm>

#include "rollout/machine/monitor.hpp"
#include "rollout/machine/proof.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/references.hpp"
#include "sparkops/judge/queue.hpp"
#include "sparkops/kube/refusal.hpp"

namespace sparkops::rollout {
namespace {

using namespace std::chrono_literals;

bool tells_of_lost_connection(std::string_view line) {
  return text::contains_any(text::lower(line), {"failed to connect", "connection refused", "connectexception",
                                                "timed out", "no route to host", "unknownhost", "name resolution"});
}

/// One turn at a server's trial.
class Examiner {
 public:
  Examiner(Turn& turn, const Trial& trial, phase::Try::Attempt& attempt, const api::Pod& server)
      : turn_(turn), trial_(trial), attempt_(attempt), server_(server) {
    for (const api::Pod& pod : turn.seen.trial_pods) {
      if (pod.meta.owned_by(server.meta.uid) || pod.meta.label("job-name").starts_with(attempt.job + "-"))
        members_.push_back(&pod);
    }
  }

  Ruling rule() {
    std::optional<Ruling> ruling = of_trouble(server_);
    for (const api::Pod* member : members_) {
      if (!ruling) ruling = of_trouble(*member);
    }
    if (!ruling) ruling = of_server();
    if (!ruling) ruling = of_workers();
    if (!ruling) ruling = of_work();
    if (ruling->kind != Ruling::Kind::Open) return *ruling;
    if (held_up_.empty() && ruling->cause.empty() && turn_.since(attempt_.began) < 5s) return {};
    turn_.wait_for("the trial of " + trial_.resource() + (held_up_.empty() ? ruling->cause : held_up_));
    // The run ends at its timeout unless that very turn decides, so these are asked for ahead.
    if (turn_.since(turn_.state.wait.since) >= turn_.state.settings.timeout / 2) {
      partial_policy();
      last_event(turn_, server_);
    }
    return turn_.is_overdue() ? of_timeout(ruling->cause) : Ruling();
  }

 private:
  static Ruling open(const std::string& awaited = {}) {
    return {Ruling::Kind::Open, awaited.empty() ? "" : ": " + awaited};
  }

  /// A head that is only there for the workers is not what is on trial.
  [[nodiscard]] Ruling failure_of(const api::Pod& pod, const std::string& cause, std::string hint) const {
    if (&pod != &server_)
      return {Ruling::Kind::Failed, fmt::format("its {}: {}", trial_.starts_executor ? "executor" : "worker", cause),
              std::move(hint)};
    if (!trial_.is_only_for_workers) return {Ruling::Kind::Failed, cause, std::move(hint)};
    return {Ruling::Kind::NotTried, "a head for them did not start: " + text::cut(cause, '\n').first};
  }

  const std::string* partial_policy() {
    return turn_.learn(ask::PartialPolicy{
        json::string_map(turn_.reconciliation().desired.pods.front().pod, "metadata.labels"), server_.meta.labels});
  }

  static Ruling hindered_by(const std::string& policy) {
    return {Ruling::Kind::NotTried,
            fmt::format("the NetworkPolicy {} selects by labels that a trial cannot have", policy)};
  }

  /// A trial lacks the labels by which a network lets the real pods talk to each other, or to anything.
  Ruling of_crash(const api::Pod& pod, const judge::Trouble& trouble) {
    constexpr std::size_t telling_lines = 15;
    if (!trouble.crashed_container.empty()) {
      const auto* log = turn_.learn(ask::Log{pod.ref(), trouble.crashed_container});
      if (log == nullptr) return open();
      std::vector<std::string> lines = judge::last_words(log->value, telling_lines);
      std::erase_if(lines, [](const std::string& line) { return !tells_of_lost_connection(line); });
      const std::string* policy = lines.empty() ? nullptr : partial_policy();
      if (!lines.empty() && policy == nullptr) return open();
      if (policy != nullptr && !policy->empty()) return hindered_by(*policy);
      if (&pod != &server_ && text::contains(text::join(lines), server_.ip + ":"))
        return {Ruling::Kind::NotTried, "the network does not let the trial's pods reach each other"};
    }
    return failure_of(pod, trouble.cause, trouble.hint);
  }

  std::optional<Ruling> of_trouble(const api::Pod& pod) {
    const std::optional<Diagnosis> diagnosis = diagnose(turn_, pod, 0);
    if (!diagnosis) return std::nullopt;
    const judge::Trouble& trouble = diagnosis->trouble;
    if (held_up_.empty()) held_up_ = ": " + text::cut(trouble.cause, '\n').first;
    if (trouble.kind == judge::Trouble::Kind::Scheduling) {
      if (diagnosis->lasted < time_to_schedule) return std::nullopt;
      return Ruling{Ruling::Kind::NotTried, "there is no room for " + pod.ref().brief() + ": " + trouble.cause};
    }
    if (!pod.reason.empty()) return Ruling{Ruling::Kind::NotTried, "its node put it out: " + pod.reason};
    if (diagnosis->is_hopeless) return of_crash(pod, trouble);
    return trouble.kind == judge::Trouble::Kind::Crash ? std::optional(open()) : std::nullopt;
  }

  std::optional<Ruling> of_server() {
    if (attempt_.served) return std::nullopt;
    if (server_.phase != api::PodPhase::Running) return open();
    if (!attempt_.answered) {
      const bool* serves = turn_.learn(ask::Serves{server_}, 250ms);
      if (serves == nullptr || !*serves) return open();
      attempt_.answered = turn_.now;
    }
    if (trial_.time_for_probes == Duration::zero() || server_.ready) {
      attempt_.served = turn_.now;
      turn_.restart_clock();
      if (!trial_.is_only_for_workers) turn_.say(Tone::Success, trial_.resource() + " serves");
      return std::nullopt;
    }
    const auto event =
        turn_.since(*attempt_.answered) < trial_.time_for_probes ? std::nullopt : last_event(turn_, server_);
    if (!event) return open();
    return failure_of(server_, "it answers, and its probes do not pass" + *event,
                      "Correct the probes. --preflight=image leaves them out.");
  }

  /// A worker's own probes may ask for more than a trial has, such as Serve. That it runs a task is the proof.
  std::optional<Ruling> of_workers() {
    std::optional<Ruling> ruling;
    for (std::size_t index = 0; index < trial_.workers.size(); ++index) {
      const Trial& worker = trial_.workers[index];
      const std::string job = fmt::format("{}-{}", attempt_.job, index);
      const api::Pod* pod = pod_of_job(turn_, job);
      if (!attempt_.started.contains(job))
        turn_.act(act::StartTrial{worker_job(turn_.reconciliation(), job, worker.pod, server_)});
      if (const auto why = pod == nullptr ? why_no_pod(turn_, job, *attempt_.served, 10s) : std::nullopt)
        return Ruling{Ruling::Kind::NotTried, why->cause()};
      const bool has_had_its_time = turn_.since(*attempt_.served) >= worker.time_for_probes;
      if (pod == nullptr || pod->phase != api::PodPhase::Running || !(pod->ready || has_had_its_time))
        ruling = open("a worker of " + worker.set + " to join");
    }
    return ruling;
  }

  Ruling of_work() {
    using Verdict = model::Proof::Verdict;
    constexpr std::chrono::seconds longest_question(35);
    // No turn comes while the question is out, so the Job's deadline must outlast it.
    if (attempt_.extended < turn_.now + longest_question) {
      const auto lasted = std::chrono::ceil<std::chrono::seconds>(turn_.since(attempt_.began));
      turn_.act(act::ExtendTrial{{api::types::job, server_.meta.ns, attempt_.job},
                                 lasted + trial_life_without_us + longest_question + 5s});
      return open(attempt_.awaited);
    }
    const model::Proof proof = prove(turn_, server_, members_);
    if (proof.verdict == Verdict::Pending) return open(attempt_.awaited = proof.words);
    if (proof.verdict == Verdict::Failed) return {Ruling::Kind::Failed, proof.words};
    if (proof.verdict == Verdict::Untried && !proof.words.empty()) return {Ruling::Kind::NotTried, proof.words};
    if (!proof.words.empty()) turn_.say(Tone::Success, "the trial " + proof.words);
    for (const api::Pod* member : members_) turn_.journal().tried_digests.merge(drift::digests_of(*member));
    return {Ruling::Kind::Passed};
  }

  Ruling of_timeout(const std::string& awaited) {
    const std::string* policy = partial_policy();
    if (policy != nullptr && !policy->empty()) return hindered_by(*policy);
    const std::string why = held_up_.empty() ? awaited + last_event(turn_, server_).value_or("") : held_up_;
    return failure_of(attempt_.served && !members_.empty() ? *members_.front() : server_,
                      "it did not get there within " + format_duration(turn_.state.settings.timeout) + why,
                      "Raise --timeout if it is only slow.");
  }

  Turn& turn_;
  const Trial& trial_;
  phase::Try::Attempt& attempt_;
  const api::Pod& server_;
  std::vector<const api::Pod*> members_;  // Its executor, or its workers.
  std::string held_up_;
};

}  // namespace

const api::Pod* pod_of_job(const Turn& turn, const std::string& job) {
  const auto pod =
      std::ranges::find(turn.seen.trial_pods, job, [](const api::Pod& other) { return other.meta.label("job-name"); });
  return pod == turn.seen.trial_pods.end() ? nullptr : &*pod;
}

// A Job whose pod is turned down says so only in Events.
std::optional<Error> why_no_pod(Turn& turn, const std::string& job, Time began, Duration time_in_queue) {
  if (turn.since(began) < 2s) return std::nullopt;
  const auto* events = turn.learn(ask::Events{{api::types::job, turn.resource().meta.ns, job}}, 2s);
  for (const judge::Event& event : events != nullptr ? *events : ask::Events::Reply()) {
    const Fault fault = kube::fault_of_denial(event.message);
    if (event.reason == "FailedCreate" && fault != Fault::Unavailable) return Error(fault, "", event.message);
  }
  const std::string queue = judge::queue_of(turn.reconciliation());
  if (queue.empty() || turn.since(began) < time_in_queue) return std::nullopt;
  return Error(Fault::OverQuota, "", fmt::format("Kueue's queue {} does not admit another pod", queue));
}

std::optional<std::string> last_event(Turn& turn, const api::Pod& pod) {
  const auto* events = turn.learn(ask::Events{pod.ref(), pod.meta.uid}, 10s);
  if (events == nullptr) return std::nullopt;
  return events->empty() ? "" : "; its last Event is " + events->back().reason + ": " + events->back().message;
}

Ruling rule_on_server(Turn& turn, const Trial& trial, phase::Try::Attempt& attempt, const api::Pod& server) {
  return Examiner(turn, trial, attempt, server).rule();
}

}  // namespace sparkops::rollout
