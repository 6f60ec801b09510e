#pragma once

#include "sparkops/cluster/session.hpp"
#include "sparkops/rollout/rollout.hpp"

/// What can say no before anything is written. A check only reads, or sends a dry run.
namespace sparkops::rollout {

enum class Check {
  Rights,
  Spec,
  Routes,
  Objection,
  OperatorVerdict,
  References,
  Admission,
  Budgets,
  ServiceAccount,
  Handover,
  Drain
};

struct Finding {
  enum class Verdict { Passed, Failed, Unknown };
  Verdict verdict = Verdict::Passed;
  std::optional<Error> error;      // Unless it passed.
  std::vector<std::string> notes;  // What it left out, for lack of a right that a rollout does not need.

  static Finding failed(const api::Ref& resource, std::string cause, std::string hint) {
    return {Verdict::Failed, Error(Fault::Refused, resource.str(), std::move(cause), std::move(hint))};
  }
};

struct Inspection {
  const cluster::Session& session;
  const Options& options;
  const judge::Reconciliation& reconciliation;
};

Finding run_check(Check check, const Inspection& inspection);
/// "the disruption budgets"
std::string_view subject_of(Check check);
/// The flag that goes on without it. Empty where none does.
std::string_view override_of(Check check);

Finding check_rights(const Inspection& inspection);
/// What the kind knows its operator to fail at.
Finding check_objection(const Inspection& inspection);
/// What the operator itself has said of the stored spec. Only it knows its release and its feature gates.
Finding check_operators_verdict(const Inspection& inspection);
/// The Secrets, ConfigMaps, claims and service accounts that the new pods name.
Finding check_references(const Inspection& inspection);
/// Admission, and quota, allowing for what the old pods free.
Finding check_admission(const Inspection& inspection);
Finding check_budgets(const Inspection& inspection);
/// That a server which starts executors loses no right by a new service account. Its trial starts none.
Finding check_service_account(const Inspection& inspection);
/// That a second server can run beside the first, and be sent its clients.
Finding check_handover(const Inspection& inspection);
/// Admission and quota, for the stand-in and its executors.
Finding check_room_for_stand_in(const Inspection& inspection);

/// Whether a claim is known to take a second writer.
bool is_shareable(kube::Client& client, const api::Ref& claim);

/// None, with a note, where they may not be listed.
std::vector<api::Object> list_for_check(kube::Client& client, const kube::Query& query, Finding& finding);

}  // namespace sparkops::rollout
