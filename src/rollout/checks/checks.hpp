#pragma once

#include "rollout/plan/departures.hpp"
#include "rollout/run/run.hpp"
#include "sparkops/api/usage.hpp"

/// What can say no before anything is written. A check only reads, or sends a dry run.
namespace sparkops::rollout {

struct Check {
  std::string_view topic;          // It follows "an answer on".
  std::string_view override_flag;  // The flag that goes on without the check, if one does.
  std::function<void(Run&)> run;   // It throws to refuse, and does nothing where the check does not apply.
};

/// Runs the check until it has an answer.
void require(Run& run, const Check& check);
/// The Check stage.
void run_checks(Run& run);

extern const Check objection_check;
extern const Check references_check;
extern const Check admission_check;
extern const Check budgets_check;
extern const Check service_account_check;
/// What the operator itself has said of the stored spec. Only it knows its release and its feature gates.
extern const Check operator_verdict_check;

/// Only what this plan takes, so that a narrow Role can still do a narrow job.
std::vector<kube::Access> needed_rights(const judge::Reconciliation& current, const Options& options);
/// Checks those, and those that `more_rights` gives.
Check rights_check(std::function<std::vector<kube::Access>()> more_rights);

/// Throws unless the Secrets, ConfigMaps, claims and service accounts that those sets' pods name exist.
void require_references(Run& run, const std::set<std::string>& sets);
void require_budgets_allow(Run& run, const Wave& leaving);
/// The pod's spec with the defaults that admission gives it. Throws where admission turns the pod down.
Json admitted_spec(Run& run, const model::PodTemplate& pods);
/// Throws unless every ResourceQuota has room for that much more.
void require_quota(Run& run, const api::Usage& growth, std::string_view when);
/// None, with a note, where the user may not list them.
std::vector<api::Object> list_for_check(Run& run, const kube::Query& query);

inline bool has_preflight(const Run& run) {
  return run.options.preflight != Preflight::None;
}
/// Whether the run starts pods of its own to try the new spec. A drain has none.
inline bool needs_trials(const Run& run) {
  return has_preflight(run) && !run.options.is_drain() && is_worth_a_trial(run.current()) &&
         run.snapshot().may_make_pods();
}

}  // namespace sparkops::rollout
