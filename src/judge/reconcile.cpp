#include "sparkops/judge/reconcile.hpp"

#include <algorithm>

#include "judge/plan_pods.hpp"
#include "judge/verdicts.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/budget.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/model/pause.hpp"

namespace sparkops::judge {
namespace {

/// Runs a kind's code, and names the resource and the line in what it throws.
template <typename Work>
auto naming_errors(const Resource& resource, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (!error.object().empty()) throw;
    const std::string path = error.cause().substr(0, error.cause().find(": "));
    throw Error(error.fault(),
                resource.file ? resource.file->locate(path) + ": " + resource.ref().brief() : resource.ref().str(),
                error.cause(), error.hint());
  } catch (const Json::exception& error) {
    throw Error(Fault::Input, resource.ref().str(),
                fmt::format("a field of the spec has the wrong type ({})", error.what()),
                "Check it with `kubectl apply --dry-run=server`.");
  } catch (const std::exception& error) {
    // Any other exception becomes an Error, so that the remaining resources are still worked on.
    throw Error(Fault::Failed, resource.ref().str(), fmt::format("it could not be handled ({})", error.what()));
  }
}

void report_unknown_fields(const Resource& resource, const model::Desired& desired, std::vector<model::Note>& notes) {
  for (const model::UnknownField& field : desired.fields.unknown) {
    const std::string meant = field.nearest ? "; did you mean " + *field.nearest + "?" : "";
    if (resource.file && field.nearest) throw Error(Fault::Input, "", field.path + ": is not a field" + meant);
    notes.push_back(
        model::warning(fmt::format("{}{} is a field that this release does not know{}",
                                   resource.file ? resource.file->locate(field.path) + ": " : "", field.path, meant)));
  }
}

std::optional<model::Step> spec_step(const model::Snapshot& snapshot) {
  const api::Object& resource = snapshot.wanted;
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
                                        model::changes_between(shown(stored.wanted), shown(resource)));
  std::get<model::Update>(step.operation).live = shown(stored.wanted);
  const bool moves_fields =
      snapshot.stored->meta.annotation(api::keys::set_aside) != resource.meta.annotation(api::keys::set_aside);
  if (step.changes.empty())
    step.reasons.emplace_back(moves_fields ? "its ingress fields move between the spec and our annotation"
                                           : "an empty selector or volume source is added or removed");
  return step;
}

void collect_notes(Reconciliation& reconciliation) {
  std::vector<model::Note> all = reconciliation.desired.notes;
  for (const std::vector<model::Note>* more :
       {&reconciliation.assessment.notes, &reconciliation.routes.notes, &reconciliation.plan.notes})
    all.insert(all.end(), more->begin(), more->end());
  for (const auto& [endpoint, unread] : reconciliation.routes.unread) all.push_back(model::warning(unread.cause));
  if (reconciliation.assessment.objection) all.push_back(model::warning(reconciliation.assessment.objection->cause));
  if (const std::string& fields = reconciliation.resource->left_to_others;
      !fields.empty() && reconciliation.resource->file)
    all.push_back(model::info(fmt::format(
        "-f leaves {}, which another field manager owns; a null in the file removes such a field", fields)));
  reconciliation.plan.notes.clear();
  for (model::Note& note : all) {
    if (std::ranges::find(reconciliation.plan.notes, note) == reconciliation.plan.notes.end())
      reconciliation.plan.notes.push_back(std::move(note));
  }
}

void fill_plan(Reconciliation& reconciliation, const PlanOptions& options) {
  model::Plan& plan = reconciliation.plan;
  if (reconciliation.snapshot().wanted.meta.deleting) {
    plan.refusals.push_back({"it is being deleted"});
    return;
  }
  if (auto step = spec_step(reconciliation.snapshot())) {
    plan.steps.push_back(std::move(*step));
    if (reconciliation.resource->lacks_mark) plan.refusals.push_back(refusal_to_write(plan.resource));
  }
  plan.steps.insert(plan.steps.end(), reconciliation.assessment.steps.begin(), reconciliation.assessment.steps.end());
  plan_pods(reconciliation, options);
  plan.steps.insert(plan.steps.end(), reconciliation.routes.steps.begin(), reconciliation.routes.steps.end());
  // These come last, so that a Service opens only once it leads to the right pod.
  for (const api::Object* service : reconciliation.paused_services()) {
    plan.steps.push_back(model::patch_step(service->ref(), service->meta.uid, model::patch_to_resume(*service),
                                           model::change("spec.ports", "paused", "open"), "a rollout has paused it"));
    plan.steps.back().part = model::Part::Route;
  }
  plan.route_refusals = reconciliation.routes.refusals;
  for (const auto& [endpoint, withheld] : reconciliation.routes.withheld) {
    if (!withheld.on_purpose) plan.withheld.push_back(withheld.why);
  }
  const bool acts_as_operator =
      reconciliation.snapshot().mode == model::OperatorMode::Absent && reconciliation.controller() == nullptr &&
      std::ranges::any_of(plan.steps,
                          [](const model::Step& step) { return step.part != model::Part::Route && !step.held_back; });
  if (acts_as_operator && !reconciliation.snapshot().may_make_pods())
    plan.refusals.insert(plan.refusals.begin(), refusal_to_make_pods(plan.resource));
  plan_budget(reconciliation);
}

void plan_routes(Reconciliation& reconciliation) {
  reconciliation.routes = route::plan(reconciliation.snapshot(), reconciliation.endpoints);
  if (reconciliation.routes.fault) throw Error(*reconciliation.routes.fault);
  const std::set<api::Ref>& withheld = reconciliation.routes.withheld_listed;
  std::erase_if(reconciliation.assessment.steps,
                [&](const model::Step& step) { return withheld.contains(step.target); });
  std::erase_if(reconciliation.desired.objects, [&](const model::Manifest& object) {
    return withheld.contains(api::ref_of(object.type, object.body));
  });
}

std::optional<Reconciliation> reconcile_if_valid(const Resource& resource) {
  try {
    return reconcile(resource);
  } catch (const Error&) {
    return std::nullopt;  // The stored spec is not valid, and the pending one may be its fix.
  }
}

/// A broken rule in a running spec is only a warning. It is an error in a spec that we store, or build pods from.
void report_faults(Reconciliation& reconciliation, const Reconciliation* stored) {
  const model::Snapshot& snapshot = reconciliation.snapshot();
  const bool has_file = reconciliation.resource->file != nullptr;
  const bool stores = !snapshot.stored || !snapshot.pending_spec.is_null() ||
                      (has_file && !metadata_patch(snapshot.stored->meta, snapshot.wanted.meta).is_null());
  for (const model::SpecFault& fault : reconciliation.desired.fields.faults) {
    // A fault that the stored spec already has does not block --image. The API server decides whether to accept it.
    const bool is_inherited =
        !has_file && fault.runs_anyway && stored != nullptr &&
        std::ranges::count(stored->desired.fields.faults, fault.cause, &model::SpecFault::cause) > 0;
    if (stores && !is_inherited) throw Error(Fault::Input, "", fault.cause, fault.hint);
    reconciliation.plan.notes.push_back(
        model::warning(fault.hint.empty() ? fault.cause : fault.cause + ". " + fault.hint));
    reconciliation.desired.cannot_build = {"cannot build the pods, because of " + fault.cause, fault.hint};
  }
}

void hold_pods_for_faults(Reconciliation& reconciliation) {
  for (const model::SpecFault& fault : reconciliation.desired.fields.faults) {
    if (!fault.runs_anyway)
      reconciliation.assessment.cannot_replace_any = {"a deleted pod would not come back, because of " + fault.cause,
                                                      fault.hint};
  }
}

void report_rejection(Reconciliation& reconciliation) {
  const model::Snapshot& snapshot = reconciliation.snapshot();
  if (snapshot.rejection.empty() || !snapshot.pending_spec.is_null() || !snapshot.pods.empty()) return;
  reconciliation.assessment.objection = {
      fmt::format("{} has turned the spec down: {}", reconciliation.resource->kind->info().operator_name,
                  snapshot.rejection),
      text::contains(snapshot.rejection, "gate") ? "Turn that feature gate on in the operator, or drop the field."
                                                 : "Correct the spec."};
  reconciliation.plan.refusals.push_back(*reconciliation.assessment.objection);
}

void ask_for_dry_runs(Reconciliation& reconciliation, const Reconciliation* stored) {
  if (!reconciliation.assessment.should_serve()) return;
  if (stored != nullptr) reconciliation.dry_runs = stored->dry_runs;
  for (const JudgedSet& set : reconciliation.sets) {
    if (set.dry_run_like == nullptr) continue;
    const api::Writer* creator = set.dry_run_like->creator();
    if (std::string key = drift::dry_run_key(*set.wanted); !reconciliation.snapshot().dry_runs.contains(key))
      reconciliation.dry_runs.push_back(
          {std::move(key), set.live->expected(*set.dry_run_like), creator != nullptr ? creator->manager : ""});
  }
}

}  // namespace

std::unique_ptr<model::Workload> load_workload(const Resource& resource) {
  return naming_errors(resource, [&] { return resource.kind->load(resource.snapshot); });
}

Reconciliation reconcile(const Resource& resource, const PlanOptions& options) {
  return naming_errors(resource, [&] {
    const model::Snapshot& snapshot = resource.snapshot;
    const redact::AlsoSensitive jobs_own(mask::redaction_regex(snapshot.spec()));
    const redact::AlsoSensitive stored_jobs_own(
        snapshot.stored && !snapshot.pending_spec.is_null() ? mask::redaction_regex(snapshot.stored->body) : "");
    Reconciliation reconciliation{
        .resource = &resource, .workload = resource.kind->load(snapshot), .plan = {.resource = resource.ref()}};
    // With a spec pending, the stored one tells how the pods stand now.
    const std::optional<Resource> before =
        snapshot.stored && !snapshot.pending_spec.is_null() ? std::optional(as_stored(resource)) : std::nullopt;
    const std::optional<Reconciliation> reconciled_before = before ? reconcile_if_valid(*before) : std::nullopt;
    const Reconciliation* stored = reconciled_before ? &*reconciled_before : nullptr;

    reconciliation.desired = reconciliation.workload->render();
    report_faults(reconciliation, stored);
    report_unknown_fields(resource, reconciliation.desired, reconciliation.plan.notes);
    reconciliation.assessment = reconciliation.workload->assess(reconciliation.desired);
    hold_pods_for_faults(reconciliation);
    report_rejection(reconciliation);
    reconciliation.endpoints = reconciliation.workload->endpoints();
    reconciliation.sets = judge_pods(reconciliation, stored, options);
    plan_routes(reconciliation);
    ask_for_dry_runs(reconciliation, stored);
    fill_plan(reconciliation, options);
    collect_notes(reconciliation);
    return reconciliation;
  });
}

model::Refusal refusal_to_make_pods(const api::Ref& resource) {
  return {"no operator is seen to make its pods, and the cluster's defaults do not let a run with -A make them",
          fmt::format("Run `{}` with your own rights, or have an administrator add {} to allow.podsIn.",
                      resource.command("rollout"), resource.ns)};
}

model::Refusal refusal_to_write(const api::Ref& resource) {
  return {fmt::format("a {} is changed only if you name it or label it", resource.type.kind),
          fmt::format("Name it as {0}, or run: kubectl label {0} -n {1} {2}=true", resource.brief(), resource.ns,
                      api::keys::managed)};
}

void add_login_edits(Resource& resource) {
  if (!route::may_want_token_login(resource.snapshot)) return;
  naming_errors(resource, [&] {
    const auto workload = resource.kind->load(resource.snapshot);
    if (route::wants_token_login(resource.snapshot, workload->endpoints()))
      edit_spec(resource, workload->rolling()->with_token_login().spec);
  });
}

const api::Pod* Reconciliation::server() const {
  const auto found = std::ranges::find_if(sets.front().pods, &JudgedPod::counts);
  return found == sets.front().pods.end() ? nullptr : found->pod;
}

std::vector<const api::Object*> Reconciliation::paused_services() const {
  std::vector<const api::Object*> services;
  for (const auto& [name, service] : snapshot().related->all(api::types::service)) {
    if (model::is_paused_for(service, snapshot().wanted.meta.uid)) services.push_back(&service);
  }
  return services;
}

std::vector<const api::Pod*> Reconciliation::held_servers() const {
  std::vector<const api::Pod*> servers;
  const std::optional<model::Hold> held = hold();
  for (const api::Pod& pod : snapshot().pods) {
    if (held && workload->holding()->owner_of(pod) == held->owner) servers.push_back(&pod);
  }
  return servers;
}

std::vector<const api::Pod*> Reconciliation::all_servers() const {
  std::vector<const api::Pod*> all{snapshot().stand_in.server()};
  for (const JudgedPod& judged : servers().pods) all.push_back(judged.pod);
  for (const api::Pod* held : held_servers()) {
    if (std::ranges::count(all, held) == 0) all.push_back(held);
  }
  std::erase_if(all, [](const api::Pod* pod) { return pod == nullptr || !pod->active(); });
  return all;
}

LoginChange Reconciliation::login_change() const {
  if (endpoints.empty() || !main_endpoint().logins.live) return LoginChange::None;
  const bool has_token = main_endpoint().logins.live->method == model::LoginMethod::Token;
  const bool gets_token = main_endpoint().logins.next.method == model::LoginMethod::Token;
  if (has_token == gets_token) return LoginChange::None;
  return gets_token ? LoginChange::TurnedOn : LoginChange::TurnedOff;
}

const JudgedSet* Reconciliation::executors() const {
  const auto found = std::ranges::find(sets, model::Role::Executor, &JudgedSet::role);
  return found == sets.end() ? nullptr : &*found;
}

const JudgedSet* Reconciliation::set_named(std::string_view name) const {
  const auto found = std::ranges::find(sets, name, &JudgedSet::name);
  return found == sets.end() ? nullptr : &*found;
}

}  // namespace sparkops::judge
