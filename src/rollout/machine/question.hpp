#pragma once

#include <map>
#include <variant>

#include "rollout/checks/checks.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/judge/trouble.hpp"
#include "sparkops/kube/optional_read.hpp"

/// What the machine may want to know beyond what the watches show. Asking changes nothing in the cluster.
namespace sparkops::rollout {
namespace ask {

/// The other run that holds the Lease, if any.
struct Rival {
  using Reply = std::string;
  [[nodiscard]] static std::string key() { return "rival"; }
};

/// Who we are, for the history.
struct User {
  using Reply = std::string;
  [[nodiscard]] static std::string key() { return "user"; }
};

/// Whether the fleet's limit leaves room for one more restart. It is counted when asked.
struct MayRestart {
  using Reply = bool;
  [[nodiscard]] static std::string key() { return "may restart"; }
};

struct Verdict {
  using Reply = Finding;
  Check check;
  [[nodiscard]] std::string key() const { return "check " + std::string(subject_of(check)); }
};

/// Whether a server answers in its own protocol.
struct Serves {
  using Reply = bool;
  api::Pod pod;
  bool with_stored_spec = false;
  [[nodiscard]] std::string key() const { return (with_stored_spec ? "has spec " : "serves ") + pod.meta.uid; }
};

/// On the servers that are there when it is asked, which the view may not know yet.
struct RunningWork {
  using Reply = model::Work;
  std::string server;  // By uid. Empty for all.
  model::Waiver waiver;
  std::optional<api::Pod> stand_in;  // Asked in their place.
  Duration patience{};               // With each request. Zero is the usual.
  [[nodiscard]] std::string key() const {
    return fmt::format("work {} {} {}", stand_in ? stand_in->meta.uid : server, waiver.applications.size(),
                       waiver.unfetched_results);
  }
};

struct WorkerLoad {
  using Reply = kube::Reading<model::WorkerLoad>;
  api::Pod server;
  std::vector<api::Pod> workers;
  [[nodiscard]] std::string key() const {
    return fmt::format("load {} {} {}", server.meta.uid, workers.front().meta.uid, workers.size());
  }
};

struct Applications {
  using Reply = kube::Reading<model::Applications>;
  api::Pod server;
  [[nodiscard]] std::string key() const { return "applications " + server.meta.uid; }
};

/// It is the one question that has a server do something, and that leaves nothing behind either.
struct Proof {
  using Reply = model::Proof;
  api::Pod server;
  model::ProofRequest request;
  [[nodiscard]] std::string key() const { return "proof " + request.id; }
};

/// A NetworkPolicy that tells a trial's pod from the real one by its labels, or nothing.
struct PartialPolicy {
  using Reply = std::string;
  StringMap real_labels;
  StringMap trial_labels;
  [[nodiscard]] static std::string key() { return "policy"; }
};

struct WhyQueued {
  using Reply = std::string;
  [[nodiscard]] static std::string key() { return "why queued"; }
};

struct NeverPreempts {
  using Reply = bool;
  api::Ref queue;
  [[nodiscard]] static std::string key() { return "never preempts"; }
};

struct Events {
  using Reply = std::vector<judge::Event>;
  api::Ref object;
  std::string uid;  // Empty where the name is never used again.
  [[nodiscard]] std::string key() const { return "events " + object.name + uid; }
};

/// The trouble's cause, with the last words of a container that crashed.
struct Explanation {
  using Reply = std::string;
  api::Pod pod;
  judge::Trouble trouble;
  [[nodiscard]] std::string key() const { return "explain " + pod.meta.uid; }
};

struct Log {
  using Reply = kube::Reading<std::string>;
  api::Ref pod;
  std::string container;
  [[nodiscard]] std::string key() const { return "log " + pod.name; }
};

/// A dry run: the pod as admitted, or the refusal.
struct Admission {
  using Reply = kube::Reading<api::Pod>;
  std::string about;  // Tells it from other such questions.
  Json pod;
  [[nodiscard]] std::string key() const { return "admit " + about; }
};

/// Whether a claim is known to take a second writer.
struct Shareable {
  using Reply = bool;
  api::Ref claim;
  [[nodiscard]] std::string key() const { return "claim " + claim.name; }
};

}  // namespace ask

using Question = std::variant<ask::Rival, ask::User, ask::MayRestart, ask::Verdict, ask::Serves, ask::RunningWork,
                              ask::Events, ask::Explanation, ask::Log, ask::Admission, ask::Shareable, ask::WorkerLoad,
                              ask::Applications, ask::Proof, ask::PartialPolicy, ask::WhyQueued, ask::NeverPreempts>;

struct Answer {
  std::variant<bool, std::string, Finding, model::Work, ask::Events::Reply, ask::Log::Reply, ask::Admission::Reply,
               ask::WorkerLoad::Reply, ask::Applications::Reply, model::Proof>
      reply;
  Time asked;
  Time given;
};

/// The latest answer to each question, by its key.
using Answers = std::map<std::string, Answer>;

}  // namespace sparkops::rollout
