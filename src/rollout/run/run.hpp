#pragma once

#include "rollout/plan/approval.hpp"
#include "rollout/run/cache.hpp"
#include "rollout/run/open_revision.hpp"
#include "rollout/run/reporter.hpp"
#include "rollout/run/wait.hpp"
#include "sparkops/bookkeeping/lease.hpp"

namespace sparkops::rollout {

/// Positive evidence that what the run has made does not work. By default, only this makes a run roll back.
struct Broken : Error {
  explicit Broken(const Error& error) : Error(error) {}
};

/// An error that says nothing against the spec. The next run goes on from where this one stopped.
struct Postponed : Error {
  explicit Postponed(const Error& error) : Error(error) {}
};

/// The server still has work after --drain-timeout.
struct StillBusy : Error {
  StillBusy(const Error& error, std::string with) : Error(error), work(std::move(with)) {}
  std::string work;
};

/// Ends a run that leaves the resource as it is, and has not failed.
struct Declined : Error {
  Declined(Outcome how, std::string why, std::optional<Time> until = {})
      : Error(Fault::Refused, "", std::move(why)), outcome(how), next_window(until) {}
  Outcome outcome;
  std::optional<Time> next_window;
};

[[noreturn]] void fail(bool is_broken, const Error& error);

/// Something that must be removed or saved however the run ends.
struct CleanUp {
  std::function<Pending()> poll;
  std::string if_unfinished;  // What the user is told when time runs out.
};

/// One attempt at bringing a resource to a spec, and what all of its stages share. A rollback is a second Run.
///
/// Every request is made inside `wait_until` or `retry`, which repeat their function after a transient error. So each
/// write must be safe to repeat, and may have taken place even though it threw.
class Run {
 public:
  Run(const cluster::Session& session, bookkeeping::Lock& lease, Reporter& progress, judge::Resource resource,
      Options given_options, config::Settings given_settings);

  const Options options;
  const config::Settings settings;
  const std::string id;  // The names that we choose come from it.
  bookkeeping::Lock& lock;
  Reporter& reporter;

 private:
  kube::Client client_;
  kube::Client single_attempt_client_;
  kube::Client hasty_client_;
  cluster::Session session_;

 public:
  Cache cache;

  // What earlier stages leave for later ones.
  Approval approval;
  Scope scope;
  std::optional<OpenRevision> revision;
  StringMap tried_digests;  // By image.
  bool is_spec_tried = false;
  std::optional<Error> failed_trial;  // Of a whole server that started. The trial of its image may yet tell why.
  std::string held_server;            // By uid. It stays after the spec is stored, for as long as it has work.
  std::string left_for_later;         // What a run that succeeds leaves to another, for its last line.
  bool waits_for_pods;                // --wait, unless a stage cannot be left half done.
  std::function<void()> before_poll;  // A feature may end the run from here, by throwing.
  bool has_written = false;
  bool has_stored_spec = false;
  bool has_deleted_resource = false;  // Its time to live was over, so every wait is over too.

  [[nodiscard]] const judge::Reconciliation& current() const { return cache.view().reconciliation; }
  [[nodiscard]] const model::Snapshot& snapshot() const { return current().snapshot(); }
  [[nodiscard]] api::Ref ref() const { return cache.resource().ref(); }
  /// The resource, as the owner of what we create.
  [[nodiscard]] const api::Object& owner() const { return cache.resource().snapshot.wanted; }
  [[nodiscard]] const std::string& operator_name() const { return cache.resource().kind->info().operator_name; }
  [[nodiscard]] bool holds_lease() const { return lock.tenure() != bookkeeping::Tenure::NotHeld; }
  /// Whether a new server must do a piece of work before the run is over.
  [[nodiscard]] bool wants_proof() const { return revision || options.goal == Goal::Resume; }
  /// Whether the pod is this revision's. A run that resumes a revision cannot tell, and takes any.
  [[nodiscard]] bool is_answerable_for(const api::Pod& pod) const {
    return approval.is_new(pod) || (revision && revision->resumes());
  }
  [[nodiscard]] Runtime& runtime() const { return session_.runtime(); }
  [[nodiscard]] Time now() const { return runtime().now(); }
  [[nodiscard]] Duration since(Time start) const { return runtime().since(start); }

  /// All of these check the Lease before each write.
  kube::Client& client() { return is_cleaning_up_ ? hasty_client_ : client_; }
  cluster::Session session() { return session_.through(client()); }
  /// For a write that rests on a look at a server's work. The client must not repeat it later, on that old look.
  kube::Client& single_attempt_client() { return single_attempt_client_; }

  /// Refreshes the view and polls, until the poll is done. Throws after --timeout, on Ctrl-C, and when the Lease is
  /// lost.
  void wait_until(const std::function<Pending()>& poll);
  /// The same, for work that has nothing to wait for.
  void retry(const std::function<void()>& work = [] {});
  /// Replaces the view by a full read.
  void reread();
  /// Something was achieved, or has a limit of its own, so --timeout counts afresh.
  void restart_timeout() { wait_began_ = now(); }
  [[nodiscard]] bool is_overdue() const { return has_timed_out(wait_began_); }
  [[nodiscard]] bool has_timed_out(Time start) const;
  /// When the cluster last gave a transient error.
  [[nodiscard]] Time last_outage() const { return last_outage_; }

  /// Tells of a write, on the terminal and in an Event.
  void report(std::string_view reason, const std::string& message);
  void record_event(std::string_view reason, const std::string& message, model::Severity severity = {});
  /// Keeps what went with a pod for the last line, and for the history.
  void note_ended(const std::vector<std::string>& names);
  [[nodiscard]] Error error(Fault fault, std::string cause, std::string hint = {}) const;

  /// Throws the first of the plan's refusals.
  void require_no_refusal() const;
  /// Throws where the defaults may have that setting, and it could not be read.
  void require_setting(const std::string& key) const;
  void require_approved_spec(std::string_view during) const;
  /// Takes the view's plan for the one that is carried out.
  void approve();
  void save_revision();

  /// Polls each until it is done or `patience` is over, whatever Ctrl-C says. Zero is no limit.
  void clean_up(std::vector<CleanUp> chores, Duration patience);

 private:
  Pending poll_once(const std::function<Pending()>& poll);

  Time wait_began_;
  Time last_outage_;
  bool is_cleaning_up_ = false;
};

}  // namespace sparkops::rollout
