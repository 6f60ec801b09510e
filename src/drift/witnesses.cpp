#include "sparkops/drift/witnesses.hpp"

#include <algorithm>

#include "sparkops/base/crypto.hpp"

namespace sparkops::drift {
namespace {

using model::Cause;
using model::Difference;
using model::Verdict;

bool differs_at(const model::Differences& differences, const std::string& field) {
  return std::ranges::any_of(differences, [&](const Difference& other) { return other.change.field == field; });
}

Finding unknown(const Difference& difference, bool presumed, const std::string& settled_by) {
  Finding finding = Finding::of(Verdict::Unknown, difference);
  finding.presumed = presumed;
  finding.settled_by = settled_by;
  return finding;
}

}  // namespace

Finding Finding::of(Verdict verdict, const Difference& difference, const std::string& evidence) {
  Finding finding{verdict, difference.change, difference.cause, difference.identity};
  if (!evidence.empty()) finding.change.evidence = evidence;
  return finding;
}

std::string dry_run_key(const model::PodTemplate& wanted) {
  return crypto::sha256_hex(json::dump(wanted.pod));
}

void Witnesses::hear(const model::PodSet& set, const model::Member& member, Stamped stamped) {
  const api::Metadata& pod = member.pod->meta;
  const model::Member*& newest = newest_[set.name];
  if (newest == nullptr || pod.created > newest->pod->meta.created) newest = &member;
  if (stamped == Stamped::WithOlderSpec) edited_since_.insert(pod.uid);
  if (stamped == Stamped::WithOlderSpec || member.differences.empty()) return;

  Recency recency = Recency::Older;
  if (timeline_.seems_current(pod)) recency = Recency::SeemsCurrent;
  if (timeline_.came_with_scaling(pod)) recency = Recency::CameWithScaling;
  if (stamped == Stamped::WithPresentSpec || is_current(pod)) recency = Recency::Current;
  for (const Difference& difference : member.differences) {
    Recency& best = sharing_[difference.identity];
    best = std::max(best, recency);
  }
}

void Witnesses::hear_dry_run(const model::PodSet& set, const api::Pod& admitted) {
  dry_runs_[set.name] = set.compare(admitted);
}

Witnesses::Recency Witnesses::best_sharing(const Difference& difference) const {
  const auto found = sharing_.find(difference.identity);
  return found == sharing_.end() ? Recency::Older : found->second;
}

Finding Witnesses::weigh(const model::PodSet& set, const api::Metadata& dated_by, const Difference& difference) const {
  if (difference.cause == Cause::OutsideSpec) return Finding::of(Verdict::Differs, difference);
  if (is_current(dated_by) || best_sharing(difference) == Recency::Current) return {};
  switch (difference.cause) {
    case Cause::Admission:
      return weigh_admission(set, dated_by, difference);
    case Cause::OperatorDefault:
      return weigh_default(dated_by, difference);
    case Cause::Untraceable:
      return unknown(difference, false, difference.settled_by);
    default:
      return Finding::of(Verdict::Differs, difference);
  }
}

std::vector<Finding> Witnesses::foretold(const model::PodSet& set, const model::Member& member,
                                         const api::Metadata& dated_by) const {
  std::vector<Finding> findings;
  const auto dry_run = dry_runs_.find(set.name);
  if (dry_run == dry_runs_.end() || is_current(dated_by)) return findings;
  for (Difference next : dry_run->second) {
    if (next.cause != Cause::Admission || !next.change.before || !next.change.after ||
        differs_at(member.differences, next.change.field))
      continue;
    std::swap(next.change.before, next.change.after);
    for (mask::Part& part : next.change.parts) std::swap(part.before, part.after);
    next.change.evidence =
        "admission would now change the spec's value to that, so either the spec or a webhook has changed";
    findings.push_back(unknown(next, false, next.settled_by));
  }
  return findings;
}

Finding Witnesses::weigh_admission(const model::PodSet& set, const api::Metadata& pod,
                                   const Difference& difference) const {
  const std::string& field = difference.change.field;
  const bool seems_unedited = timeline_.seems_current(pod) || best_sharing(difference) > Recency::Older ||
                              (was_scaled() && timeline_.timed_writes_since(pod) <= 1);
  if (const auto dry_run = dry_runs_.find(set.name); dry_run != dry_runs_.end()) {
    if (std::ranges::count(dry_run->second, difference.identity, &Difference::identity) > 0) return {};
    if (!differs_at(dry_run->second, field))
      return Finding::of(Verdict::Differs, difference, "in a dry run, admission leaves the spec's value as it is");
    if (!seems_unedited)
      return Finding::of(Verdict::Differs, difference,
                         "in a dry run, admission changes the spec's value to a different one");
    return unknown(difference, false, difference.settled_by);  // The webhook may give each pod a different value.
  }
  if (const auto newest = newest_.find(set.name); newest != newest_.end()) {
    const model::Member& sibling = *newest->second;
    if (sibling.pod->meta.created > pod.created && !differs_at(sibling.differences, field))
      return Finding::of(Verdict::Differs, difference,
                         "the newer " + sibling.pod->ref().brief() + " has the spec's value");
  }
  const bool is_usual = difference.is_usual && !timeline_.has_removal_since(pod);
  return unknown(difference, !seems_unedited && !is_usual,
                 "a dry run, which needs the right and the quota to create a pod");
}

Finding Witnesses::weigh_default(const api::Metadata& pod, const Difference& difference) const {
  const Recency sharing = best_sharing(difference);
  if (scales_ && sharing == Recency::CameWithScaling) return {};
  const bool seems_unedited = was_scaled() || (difference.is_usual && !timeline_.has_removal_since(pod));
  return unknown(difference, !seems_unedited, "a pod that the operator makes from this spec");
}

}  // namespace sparkops::drift
