#include "sparkops/judge/reconcile.hpp"

#include <algorithm>

#include "judge/plan_pods.hpp"
#include "judge/verdicts.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/overlay.hpp"

namespace sparkops::judge {
namespace {

/// Runs a kind's code, and names the resource and the line in what it throws.
template <typename Work>
auto naming_errors(const Subject& subject, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.object().empty()) throw;
    const std::string path = error.cause().substr(0, error.cause().find(": "));
    throw Error(error.fault(),
                subject.file ? subject.file->locate(path) + ": " + subject.ref().brief() : subject.ref().str(),
                error.cause(), error.hint());
  } catch (const Json::exception& error) {
    throw Error(Fault::Input, subject.ref().str(),
                fmt::format("a field of the spec has the wrong type ({})", error.what()),
                "Check it with `kubectl apply --dry-run=server`.");
  } catch (const std::exception& error) {
    // Whatever one resource does to us, the others are still worked on.
    throw Error(Fault::Failed, subject.ref().str(), fmt::format("it could not be handled ({})", error.what()));
  }
}

void report_unknown_fields(const Subject& subject, const model::Desired& desired, std::vector<model::Note>& notes) {
  for (const model::UnknownField& field : desired.fields.unknown) {
    const std::string meant = field.nearest ? "; did you mean " + *field.nearest + "?" : "";
    if (subject.file && field.nearest) throw Error(Fault::Input, "", field.path + ": is not a field" + meant);
    notes.push_back(
        model::warning(fmt::format("{}{} is a field that this release does not know{}",
                                   subject.file ? subject.file->locate(field.path) + ": " : "", field.path, meant)));
  }
}

std::optional<model::Step> spec_step(const model::Snapshot& snapshot) {
  const api::Object& resource = snapshot.resource;
  Json wanted = api::new_manifest(resource.ref());
  if (!snapshot.stored) {
    wanted["metadata"].update(
        json::without_blanks({{"labels", resource.meta.labels}, {"annotations", resource.meta.annotations}}));
    wanted["spec"] = snapshot.pending_spec;
    return model::create_step(resource.type, std::move(wanted), model::Part::Spec, "it does not exist");
  }
  if (snapshot.pending_spec.is_null() && metadata_patch(snapshot.stored->meta, resource.meta).is_null())
    return std::nullopt;

  model::Snapshot stored;
  set_stored(stored, *snapshot.stored);
  const auto shown = [&](const api::Object& object) {
    Json manifest = wanted;
    manifest["metadata"].update({{"labels", object.meta.labels}, {"annotations", object.meta.annotations}});
    manifest["metadata"]["annotations"].erase(api::keys::set_aside);  // Its fields are shown in the spec.
    manifest["spec"] = json::member(object.body, "spec");
    return json::without_blanks(std::move(manifest));
  };
  model::Step step = model::update_step(resource, shown(resource), model::Part::Spec,
                                        model::changes_between(shown(stored.resource), shown(resource)));
  std::get<model::Update>(step.operation).live = shown(stored.resource);
  const bool moves_fields =
      snapshot.stored->meta.annotation(api::keys::set_aside) != resource.meta.annotation(api::keys::set_aside);
  if (step.changes.empty())
    step.reasons.emplace_back(moves_fields ? "its ingress fields move between the spec and our annotation"
                                           : "an empty selector or volume source comes or goes");
  return step;
}

void collect_notes(Reconciliation& pass) {
  std::vector<model::Note> all = pass.desired.notes;
  for (const std::vector<model::Note>* more : {&pass.assessment.notes, &pass.routes.notes, &pass.plan.notes})
    all.insert(all.end(), more->begin(), more->end());
  for (const auto& [endpoint, unread] : pass.routes.unread) all.push_back(model::warning(unread.cause));
  if (pass.assessment.objection) all.push_back(model::warning(pass.assessment.objection->cause));
  if (const std::string& fields = pass.subject->left_to_others; !fields.empty() && pass.subject->file)
    all.push_back(model::info(fmt::format(
        "-f leaves {}, which another field manager owns; a null in the file removes such a field", fields)));
  pass.plan.notes.clear();
  for (model::Note& note : all) {
    if (std::ranges::find(pass.plan.notes, note) == pass.plan.notes.end()) pass.plan.notes.push_back(std::move(note));
  }
}

void fill_plan(Reconciliation& pass, const PlanOptions& options) {
  model::Plan& plan = pass.plan;
  if (pass.snapshot().resource.meta.deleting) {
    plan.refusals.push_back({"it is being deleted"});
    return;
  }
  if (auto step = spec_step(pass.snapshot())) {
    plan.steps.push_back(std::move(*step));
    if (pass.subject->lacks_mark) plan.refusals.push_back(refusal_to_write(plan.resource));
  }
  plan.steps.insert(plan.steps.end(), pass.assessment.steps.begin(), pass.assessment.steps.end());
  plan_pods(pass, options);
  plan.steps.insert(plan.steps.end(), pass.routes.steps.begin(), pass.routes.steps.end());
  plan.route_refusals = pass.routes.refusals;
  for (const auto& [endpoint, withheld] : pass.routes.withheld) {
    if (!withheld.on_purpose) plan.withheld.push_back(withheld.why);
  }
  const bool acts_as_operator = pass.snapshot().mode == model::OperatorMode::Absent && !pass.is_delegated() &&
                                std::ranges::any_of(plan.steps, [](const model::Step& step) {
                                  return step.part != model::Part::Route && step.held_back.empty();
                                });
  if (acts_as_operator && !pass.snapshot().may_make_pods())
    plan.refusals.insert(plan.refusals.begin(), refusal_to_make_pods(plan.resource));
}

void plan_routes(Reconciliation& pass) {
  pass.routes = route::plan(pass.snapshot(), pass.endpoints);
  if (pass.routes.fault) throw Error(*pass.routes.fault);
  const std::set<api::Ref>& withheld = pass.routes.withheld_listed;
  std::erase_if(pass.assessment.steps, [&](const model::Step& step) { return withheld.contains(step.target); });
  std::erase_if(pass.desired.objects, [&](const model::Manifest& object) {
    return withheld.contains(api::ref_of(object.type, object.body));
  });
}

std::optional<Reconciliation> reconcile_if_valid(const Subject& subject) {
  try {
    return reconcile(subject);
  } catch (const Error&) {
    return std::nullopt;  // The pending spec may be what mends it.
  }
}

/// What runs is never bad input. Only a spec that we are about to store, or to build pods from, is refused.
void report_faults(Reconciliation& pass, const Reconciliation* stored) {
  const model::Snapshot& snapshot = pass.snapshot();
  const bool has_file = pass.subject->file != nullptr;
  const bool stores = !snapshot.stored || !snapshot.pending_spec.is_null() ||
                      (has_file && !metadata_patch(snapshot.stored->meta, snapshot.resource.meta).is_null());
  for (const model::SpecFault& fault : pass.desired.fields.faults) {
    // --image does not make it worse, and the API server has the last word on what it stores.
    const bool is_inherited =
        !has_file && fault.runs_anyway && stored != nullptr &&
        std::ranges::count(stored->desired.fields.faults, fault.cause, &model::SpecFault::cause) > 0;
    if (stores && !is_inherited) throw Error(Fault::Input, "", fault.cause, fault.hint);
    pass.plan.notes.push_back(model::warning(fault.hint.empty() ? fault.cause : fault.cause + ". " + fault.hint));
    pass.desired.cannot_build = {"cannot build the pods, because of " + fault.cause, fault.hint};
  }
}

void hold_pods_for_faults(Reconciliation& pass) {
  for (const model::SpecFault& fault : pass.desired.fields.faults) {
    if (!fault.runs_anyway)
      pass.assessment.cannot_replace_any = {"a deleted pod would not come back, because of " + fault.cause, fault.hint};
  }
}

void report_rejection(Reconciliation& pass) {
  const model::Snapshot& snapshot = pass.snapshot();
  if (snapshot.rejection.empty() || !snapshot.pending_spec.is_null() || !snapshot.pods.empty()) return;
  pass.assessment.objection = {
      fmt::format("{} has turned the spec down: {}", pass.subject->kind->info().operator_name, snapshot.rejection),
      text::contains(snapshot.rejection, "gate") ? "Turn that feature gate on in the operator, or drop the field."
                                                 : "Correct the spec."};
  pass.plan.refusals.push_back(*pass.assessment.objection);
}

void ask_for_dry_runs(Reconciliation& pass, const Reconciliation* stored) {
  if (pass.assessment.activity != model::Activity::Runs) return;
  if (stored != nullptr) pass.dry_runs = stored->dry_runs;
  for (const JudgedSet& set : pass.sets) {
    if (set.dry_run_like == nullptr) continue;
    const api::Writer* creator = set.dry_run_like->creator();
    if (std::string key = drift::dry_run_key(*set.wanted); !pass.snapshot().dry_runs.contains(key))
      pass.dry_runs.push_back(
          {std::move(key), set.live->expected(*set.dry_run_like), creator != nullptr ? creator->manager : ""});
  }
}

}  // namespace

std::unique_ptr<model::Workload> load_workload(const Subject& subject) {
  return naming_errors(subject, [&] { return subject.kind->load(subject.snapshot); });
}

Reconciliation reconcile(const Subject& subject, const PlanOptions& options) {
  return naming_errors(subject, [&] {
    const model::Snapshot& snapshot = subject.snapshot;
    const redact::AlsoSensitive jobs_own(mask::redaction_regex(snapshot.spec()));
    const redact::AlsoSensitive stored_jobs_own(
        snapshot.stored && !snapshot.pending_spec.is_null() ? mask::redaction_regex(snapshot.stored->body) : "");
    Reconciliation pass{
        .subject = &subject, .workload = subject.kind->load(snapshot), .plan = {.resource = subject.ref()}};
    // With a spec pending, the stored one tells how the pods stand now.
    const std::optional<Subject> before =
        snapshot.stored && !snapshot.pending_spec.is_null() ? std::optional(as_stored(subject)) : std::nullopt;
    const std::optional<Reconciliation> pass_before = before ? reconcile_if_valid(*before) : std::nullopt;
    const Reconciliation* stored = pass_before ? &*pass_before : nullptr;

    pass.desired = pass.workload->render();
    report_faults(pass, stored);
    report_unknown_fields(subject, pass.desired, pass.plan.notes);
    pass.assessment = pass.workload->assess(pass.desired);
    hold_pods_for_faults(pass);
    report_rejection(pass);
    pass.endpoints = pass.workload->endpoints();
    pass.sets = judge_pods(pass, stored, options);
    plan_routes(pass);
    ask_for_dry_runs(pass, stored);
    fill_plan(pass, options);
    collect_notes(pass);
    return pass;
  });
}

model::Refusal refusal_to_make_pods(const api::Ref& resource) {
  return {"no operator is seen to make its pods, and the cluster's defaults do not let a run with -A make them",
          fmt::format("Run `{}` with your own rights, or have an administrator add {} to allow.podsIn.",
                      resource.command("rollout"), resource.ns)};
}

model::Refusal refusal_to_write(const api::Ref& resource) {
  return {fmt::format("a {} is written to only where it is named, or marked as ours", resource.type.kind),
          fmt::format("Name it as {0}, or mark it: kubectl label {0} -n {1} {2}=true", resource.brief(), resource.ns,
                      api::keys::managed)};
}

void add_login_edits(Subject& subject) {
  if (!route::may_want_token_login(subject.snapshot)) return;
  naming_errors(subject, [&] {
    const auto workload = subject.kind->load(subject.snapshot);
    if (route::wants_token_login(subject.snapshot, workload->endpoints()))
      edit_spec(subject, workload->rolling()->with_token_login().spec);
  });
}

const api::Pod* Reconciliation::server() const {
  const auto found = std::ranges::find_if(sets.front().pods, &JudgedPod::counts);
  return found == sets.front().pods.end() ? nullptr : found->pod;
}

const JudgedSet* Reconciliation::set_named(std::string_view name) const {
  const auto found = std::ranges::find(sets, name, &JudgedSet::name);
  return found == sets.end() ? nullptr : &*found;
}

}  // namespace sparkops::judge
