#pragma once

#include "rollout/machine/question.hpp"
#include "sparkops/judge/losses.hpp"
#include "sparkops/rollout/history.hpp"

/// All that a rollout does. Each write is safe to repeat, because the answer to one may be lost.
namespace sparkops::rollout {
namespace act {

struct Say {
  enum class Tone { Action, Waiting, Success, Failure, Warning, Note };
  Tone tone;
  std::string text;
};

/// An Event on the resource. It never fails.
struct Record {
  std::string reason;
  std::string message;
  model::Severity severity = model::Severity::Info;
};

struct Ask {
  Question question;
};

/// One attempt.
struct TakeLease {};

/// Makes the Secret of a login, unless it exists.
struct EnsureToken {
  model::Login login;
};

struct RotateToken {
  model::Login login;
  std::string server;  // The uid of the one that has the old token.
};

struct StartTrial {
  Json job;
};

struct ExtendTrial {
  api::Ref job;
  std::chrono::seconds deadline;  // From the Job's start.
};

/// Deletes the resource's trials, a killed run's too.
struct EndTrials {};

struct Annotate {
  enum class Purpose {
    Mark,   // An old pod, so that the next run knows it to be stale.
    Stamp,  // A pod that was verified. A run that needed no right to patch pods goes on without.
  };
  api::Ref pod;
  std::string uid;
  StringMap annotations;
  Purpose purpose;
  std::string version;  // The pod's before it, if the next turn must wait to see the change.
};

struct SaveHistory {
  History history;
};

/// The spec that is pending in the view.
struct StoreSpec {};

struct WriteStatus {
  Json status;
  std::string version;  // Of the resource that it was worked out from. It is written over no other.
};

/// For a ConfigMap, a Service or a route, or a pod that is debris.
struct TakeStep {
  model::Step step;
};

struct Evict {
  enum class Way { Eviction, DryRun, Deletion };
  api::Ref pod;
  std::string uid;
  std::optional<std::chrono::seconds> grace;
  Way way = Way::Eviction;
  bool is_replaced_server = false;
  std::optional<Time> not_after;  // When the look that showed no work gets too old. It then waits for another turn.
};

/// It has a name of our choosing, so that a second attempt makes no second pod.
struct CreatePod {
  Json pod;
};

struct SetShortcut {
  route::Shortcut shortcut;  // As it is to be: open or closed.
};

/// A change to a pod's metadata that the next turn must see: it appoints a stand-in, or supersedes a worker.
struct Reassign {
  api::Ref pod;
  std::string uid;
  std::string version;
  Json metadata;
};

struct RemoveStandIn {
  api::Ref pod;
  std::string uid;  // Empty for whichever has that name, and has never served.
  std::optional<std::chrono::seconds> grace;
};

struct CloseIntake {
  api::Pod server;
  model::WorkerLoad::Node node;
};

struct Move {
  api::Pod server;
  model::WorkerLoad::Move move;
};

/// Keeps the configs of `present`, and those that are kept already for the other entries.
struct RecordLosses {
  judge::Losses losses;
  model::Applications present;
};

/// The kept configs of these, beside the applications that are there.
struct Deploy {
  api::Pod server;
  std::vector<std::string> names;
  model::Applications present;
};

}  // namespace act

using Action =
    std::variant<act::Say, act::Record, act::Ask, act::TakeLease, act::EnsureToken, act::RotateToken, act::StartTrial,
                 act::ExtendTrial, act::EndTrials, act::Annotate, act::SaveHistory, act::StoreSpec, act::WriteStatus,
                 act::TakeStep, act::Evict, act::CreatePod, act::SetShortcut, act::Reassign, act::RemoveStandIn,
                 act::CloseIntake, act::Move, act::RecordLosses, act::Deploy>;

/// What came of an action. Those after one that failed are not attempted.
struct Effect {
  Action action;
  std::optional<Error> error;
  std::optional<api::Object> written;  // Of a status or a new pod, as it was stored.
  std::string rival;                   // Of TakeLease: who holds it instead.
};

}  // namespace sparkops::rollout
