#pragma once

#include "rollout/machine/observation.hpp"
#include "rollout/machine/trial_plan.hpp"

namespace sparkops::rollout {

/// An old pod that is to go.
struct Leaver {
  api::Ref pod;
  std::string uid;
  std::string set;
  model::Role role = model::Role::Worker;
  bool has_successor = true;
  std::optional<std::chrono::seconds> idle_grace;  // For when it is seen to have no work.
  std::string why;                                 // Follows "evicted pod/NAME".
  bool surges = false;

  [[nodiscard]] bool is_replaced_server() const { return role == model::Role::Server && has_successor; }
};

/// Pods that go together, a server first.
using Wave = std::vector<Leaver>;

/// Sending clients from one server to the other.
struct Switchover {
  std::optional<Time> switched;  // Since when every Service has been seen to select the other.
  Time looked;                   // At the Services.
};

namespace phase {

/// Waits for any other run, and takes the Lease if there is something to write.
struct Lock {
  static constexpr std::string_view name = "Lock";
  bool must_hold = false;
  bool is_free = false;      // No other run held it when we last asked.
  bool is_outdated = false;  // Another may have written since our look.
  std::string rival;         // Who beat our last attempt,
  Time attempted;            // and when.
};

struct Check {
  static constexpr std::string_view name = "Check";
};

/// Runs the new spec in throwaway pods, one at a time.
struct Try {
  static constexpr std::string_view name = "Try";
  struct Attempt {
    std::string job;
    Time began;
    std::set<std::string> started;  // The Jobs that are stored: its own, and its workers'.
    Time extended;
    std::optional<Time> answered;
    std::optional<Time> served;                     // A server's probes have passed too.
    std::string awaited = "a first piece of work";  // Of its proof.
  };
  std::optional<model::Trials> wanted;
  std::deque<Trial> queue;
  std::optional<Attempt> attempt;  // At the first in the queue.
  std::optional<Time> cleared;     // When the earlier trials were deleted.
  Tried tried;
  StringMap outputs;  // By image.
  /// Of the server's trial. The images are still tried, since a rule may know the remedy.
  std::optional<Error> failure;
};

/// Starts a second server of the new spec, which is also its trial.
struct StandIn {
  static constexpr std::string_view name = "StandIn";
  std::optional<int> pods_created_before;
  std::string seen;       // Its uid.
  bool gives_up = false;  // It finds no room, and the user would then have a restart.
};

/// Waits for running work, and then looks again: this has taken minutes.
struct Drain {
  static constexpr std::string_view name = "Drain";
  std::optional<Time> drained;
};

/// Replaces one worker, whose successor shows what the operator adds by itself.
struct Witness {
  static constexpr std::string_view name = "Witness";
  enum class Stage { Evict, AwaitSuccessor, StampPeers, Replan };
  Wave replica;
  std::set<std::string> old_pods;
  std::string fingerprint;  // Of the stored spec.
  Stage stage = Stage::Evict;
};

/// Marks the old pods, begins the revision, and stores the spec, in that order.
struct Store {
  static constexpr std::string_view name = "Store";
  bool is_approved = false;
  std::optional<Time> stored;
  int conflicts = 0;
};

/// Sends clients to the stand-in.
struct HandOver {
  static constexpr std::string_view name = "HandOver";
  Switchover switchover;
};

struct Replace {
  static constexpr std::string_view name = "Replace";
  std::optional<std::deque<Wave>> waves;  // Planned on the first watched view.
  bool waits_between = true;              // Each wave for the successors of the last.
  bool is_released = false;               // That wait is over for the first wave.
};

/// Waits until the new pods serve.
struct Verify {
  static constexpr std::string_view name = "Verify";
};

/// Waits for a controller that replaces the pods by itself.
struct Follow {
  static constexpr std::string_view name = "Follow";
  bool has_seen_spec = false;
};

/// Sends clients to the new server, drains the stand-in, and removes it.
struct HandBack {
  static constexpr std::string_view name = "HandBack";
  Switchover switchover;
};

/// Deploys the applications that the old server had, or says that they are lost.
struct Restore {
  static constexpr std::string_view name = "Restore";
  std::optional<Time> deployed;
  bool is_over = false;
};

/// Watches the new pods for a time.
struct Settle {
  static constexpr std::string_view name = "Settle";
  struct Watched {
    std::string name;
    std::string set;
    int restarts = 0;
  };
  std::map<std::string, Watched> pods;  // By uid.
  std::optional<Time> silent;           // Since when the server has not answered.
};

/// Closes the revision that failed, and starts over towards the one before it.
struct RollBack {
  static constexpr std::string_view name = "RollBack";
  Error error;
  Revision target;
};

struct Done {
  static constexpr std::string_view name = "Done";
  Result result;
};

/// No pod and no spec was changed.
struct Refused {
  static constexpr std::string_view name = "Refused";
  Error error;
};

struct Failed {
  static constexpr std::string_view name = "Failed";
  Error error;
};

}  // namespace phase

using Phase = std::variant<phase::Lock, phase::Check, phase::Try, phase::StandIn, phase::Drain, phase::Witness,
                           phase::Store, phase::HandOver, phase::Replace, phase::Verify, phase::Follow, phase::HandBack,
                           phase::Restore, phase::Settle, phase::RollBack, phase::Done, phase::Refused, phase::Failed>;

/// The plan that passed the checks. Its pods are the old ones, and every later one is a successor.
struct Approval {
  model::Plan plan;
  std::string fingerprint;
  std::set<std::string> old_pods;
  std::set<std::string> long_finished;
  std::set<std::string> cleared;  // See PlanOptions.
  /// By set: what made its old pods stale, if the spec is so new that an operator may not have seen it yet.
  std::map<std::string, std::set<std::string>> fresh_edits;
  std::string ended_run;  // ByController::run, where the spec starts another.
  bool has_departures = false;
  bool makes_server = false;
  bool stores = false;
  bool had_ended = false;
  bool left_to_operator = false;
};

/// Which pods a wait is about.
struct Scope {
  std::set<std::string> sets;     // Empty for all.
  std::set<std::string> leaving;  // By uid: they must be gone.
  std::set<std::string> spared;   // By uid: old pods that stay for now, in whatever state.

  [[nodiscard]] bool covers(const judge::JudgedSet& set) const {
    return set.wanted != nullptr && (sets.empty() || sets.contains(set.name));
  }
  [[nodiscard]] bool is_old(const api::Pod& pod) const {
    return leaving.contains(pod.meta.uid) || spared.contains(pod.meta.uid);
  }
  /// The pods of a set that are there to stay.
  [[nodiscard]] int present(const judge::JudgedSet& set) const;
};

/// The writes that are known to have taken place, so that none is made twice.
struct Ledger {
  /// One that the watches have yet to show.
  struct Unseen {
    std::string version_before;  // Empty for a new object.
    Time written;
  };
  struct RouteStep {
    model::Step step;
    Time taken;
  };

  bool changed_something = false;
  bool stored_spec = false;
  bool deleted_resource = false;  // The application's time to live was over.
  bool has_token = false;
  bool rotated_token = false;
  bool has_trials = false;         // There may be a Job to delete.
  bool has_idle_stand_in = false;  // There may be one that this run made, and never sent a client to.
  std::set<std::string> removed_stand_ins;
  std::map<std::string, Time> closed_intakes;  // By pod name: since when that has been so.
  std::set<std::string> moved;
  std::optional<judge::Losses> losses;  // As this run recorded them.
  int pods_created = 0;
  std::size_t planned_evictions = 0;
  std::size_t evictions = 0;
  std::set<std::string> marked;
  std::set<std::string> stamped;
  std::map<api::Ref, Json> steps;
  std::optional<RouteStep> last_route_step;
  std::pair<Json, Json> status;  // As it was wanted, and as it was stored.
  bool status_is_forbidden = false;
  bool tried_shortcuts = false;
  std::vector<route::Shortcut> open_shortcuts;
  std::map<std::string, Unseen> unseen;  // By uid.
};

/// The revision that this run makes.
struct Chronicle {
  History history;
  bool is_saved = false;
  bool is_ended = false;
  bool resumes = false;  // An earlier run left its revision unfinished.
};

/// What the watches have shown over time.
struct Vigil {
  /// We make the pods that a silent operator owes.
  struct Takeover {
    Time since;
    int pods_created_before = 0;
    bool risks_second_server = false;
    bool is_over = false;
  };

  std::string server;  // The uid of the last one seen.
  std::set<std::string> answered;
  std::set<std::string> has_tried_digests;
  std::map<std::string, std::pair<judge::Trouble::Kind, Time>> troubled;  // In what and since when, by uid.
  std::map<std::string, Time> short_of;  // Since when a set has lacked pods that could have been there.
  std::optional<Time> server_ready;
  std::optional<Time> turned_down;  // Since when a pod of ours has been over the quota.
  std::optional<Takeover> takeover;
  std::optional<Time> draining;
  std::map<std::string, Time> proving;     // Since when a server has been asked for its proof, by uid,
  std::map<std::string, Time> unanswered;  // and since when in vain.
  std::optional<Time> set_back;            // Since when a controller has looked as if it will not get there.
};

/// What one pass through the phases has learnt and done. The next run needs none of it.
struct Journal {
  Approval approval;
  Scope scope;
  Ledger ledger;
  Vigil vigil;
  std::optional<Chronicle> revision;
  int latest_revision = 0;  // Before that.
  StringMap tried_digests;  // By image.
  bool has_witness = false;
  bool is_broken = false;        // See `fail`.
  std::set<std::string> proven;  // The servers whose proof is over, by uid.
  bool hands_over = false;
  bool drains_whole = false;         // Single workers cannot be drained, whatever their server says.
  std::set<std::string> restorable;  // The old server's applications that have a config.
  bool owes_server = false;          // It is evicted, and Ctrl-C must not leave none, or old workers to join the next.
  std::set<std::string> said;
  std::optional<act::Record> last_word;
};

/// The wait that is going on.
struct Wait {
  Time since;  // --timeout counts from here.
  std::string awaited;
  Time said;
  Time retry;  // After a passing error, nothing is done before this.
};

struct State {
  Options options;
  cluster::Settings settings;
  std::string run_id;  // Random. The names that we choose come from it.
  Phase phase;
  Time entered;
  Wait wait;
  Lens lens;
  Journal journal;
  std::optional<Error> rolled_back_from;
  bool is_over = false;  // The last phase has closed what was open.

  [[nodiscard]] bool is_closing() const {
    return std::holds_alternative<phase::Done>(phase) || std::holds_alternative<phase::Refused>(phase) ||
           std::holds_alternative<phase::Failed>(phase);
  }
  [[nodiscard]] bool needs_view() const { return !is_closing() && !journal.ledger.deleted_resource; }
  /// Ctrl-C takes effect afterwards.
  [[nodiscard]] bool defers_stop() const { return is_closing() || journal.owes_server; }
};

State initial_state(Options options, cluster::Settings settings, std::string run_id, Time now);

}  // namespace sparkops::rollout
