#include <algorithm>

#include "kinds/kubeflow/runs.hpp"
#include "kinds/kubeflow/status.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/kubeflow.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::kubeflow {
namespace {

constexpr model::RestartMark restart_mark{"driver.annotations"};
constexpr const char* time_to_live = "spec.timeToLiveSeconds";

Json revision_of_application(Json spec) {
  spec.erase("suspend");
  return restart_mark.removed_from(std::move(spec));
}

/// How the spec differs from what the driver was submitted with, as far as its container shows that.
std::vector<model::Change> shown_by_driver(const Json& spec, const model::PodTemplate& wanted, const Json& container) {
  std::vector<model::Change> changes;
  const std::string image = json::text(container, "image");
  if (model::match_image(wanted.image(), image) == model::ImageMatch::OtherTag)
    changes.push_back(model::change("spec.image", image, wanted.image()));

  // A driver's arguments end in: --class CLASS FILE ARGUMENTS...
  const std::vector<std::string> words = json::strings(container, "args");
  const auto option = std::ranges::find(words, "--class");
  if (words.end() - option < 3) return changes;
  if (spec.contains("mainClass") && option[1] != json::text(spec, "mainClass"))
    changes.push_back(model::change("spec.mainClass", option[1], json::member(spec, "mainClass")));
  if (const std::vector<std::string> arguments(option + 3, words.end()); arguments != json::strings(spec, "arguments"))
    changes.push_back(model::change("spec.arguments", arguments, json::strings(spec, "arguments")));
  return changes;
}

class ApplicationWorkload final : public RunsWorkload {
 public:
  explicit ApplicationWorkload(const model::Snapshot& snapshot)
      : RunsWorkload(snapshot, ""), status_(decode_status(snapshot.wanted)) {
    for (const model::Change& edit : model::pending_edits(snapshot)) {
      reruns_ = reruns_ || starts_or_ends_a_run(edit.field);
      surely_reruns_ = surely_reruns_ || (starts_or_ends_a_run(edit.field) && edit.field != time_to_live);
    }
  }

  [[nodiscard]] model::Desired render() const override {
    const bool has_pods = !spec().suspended && (reruns_ || !status_.has_ended());
    return render_runs(has_pods ? 1 : 0, without_defaults(revision_of_application(snapshot().spec())));
  }

  [[nodiscard]] model::Assessment assess(const model::Desired& desired) const override {
    const bool is_suspended = spec().suspended && !status_.has_ended();
    model::Assessment assessment{.sets = pod_sets(desired),
                                 .type = model::WorkloadType::Job,
                                 .is_suspended = is_suspended,
                                 .cannot_replace_any = obstacle()};
    const std::vector<model::Member>& drivers = assessment.sets.front().members;
    const api::Pod* driver = drivers.empty() ? nullptr : drivers.front().pod;
    assessment.lifecycle = lifecycle_of(status_, driver);
    model::mark_old(assessment.sets, "the operator ends the run, and submits the job again",
                    [&](const api::Pod& pod) { return reruns_ || (status_.is_between_runs() && pod.active()); });
    if (reruns_ && !surely_reruns_) assessment.notes.push_back(model::warning(effect_of(time_to_live)));
    if (surely_reruns_) {
      assessment.notes.push_back(model::warning(
          status_.has_ended() ? fmt::format("storing this spec submits the job again, although it is {}", status_.state)
                              : "storing this spec kills the run, and submits the job again"));
    }
    model::ByController& controller = assessment.replacer.emplace<model::ByController>(model::ByController{
        .renews = reruns_ || !snapshot().stored,
        .reruns = reruns_,
        .effect_of = [this](const std::string& field) { return effect_of(field); },
        .run = status_.is_between_runs() || spec().suspended || reruns_ != surely_reruns_ ? "" : status_.submission});
    if (snapshot().pending_spec.is_null() && driver != nullptr && !status_.is_between_runs())
      compare_driver(desired.pods.front(), *driver, assessment);
    const model::Progress progress = assessment.lifecycle->progress;
    if (is_suspended ? status_.state != "SUSPENDED"
                     : progress == model::Progress::Pending || progress == model::Progress::Failed)
      controller.awaited = fmt::format("the job to {}; it is {}", is_suspended ? "stop" : "start", status_.state);
    if (text::is_one_of(status_.state, {"FAILED", "FAILING", "SUBMISSION_FAILED"}))
      controller.setback = {status_.has_ended() ? model::Setback::Kind::Final : model::Setback::Kind::Passing,
                            assessment.lifecycle->message};
    return assessment;
  }

  [[nodiscard]] std::vector<model::Endpoint> endpoints() const override {
    std::vector<model::Endpoint> endpoints = RunsWorkload::endpoints();
    model::Endpoint& ui = endpoints.front();
    if (ui.base_path.empty()) ui.base_path = status_.ui_path;
    ui.route.operator_ingress.name = status_.ui_ingress;
    ui.route.operator_ingress.remedy = "Start the operator without --ingress-url-format.";
    return endpoints;
  }

  [[nodiscard]] std::optional<model::SpecEdit> with_restart(Time time) const override {
    return model::SpecEdit{restart_mark.set_in(snapshot().spec(), time)};
  }

 private:
  [[nodiscard]] bool starts_or_ends_a_run(const std::string& field) const {
    return field != "spec.suspend" || !status_.has_ended();
  }

  [[nodiscard]] std::string effect_of(const std::string& field) const {
    if (!starts_or_ends_a_run(field)) return "the operator reads it as it runs, and does not submit the job again";
    if (field == time_to_live)
      return "an operator before 2.5.1 ends any run for an edit of timeToLiveSeconds, and submits the job again; "
             "nothing shows which release this one is";
    if (field == "spec.suspend")
      return spec().suspended ? "the operator kills the run" : "the operator submits the job afresh";
    return status_.has_ended() ? "the operator submits the job again"
                               : "the operator kills the run, and submits the job again";
  }

  [[nodiscard]] std::optional<model::Refusal> obstacle() const {
    if (!spec().managed_by.empty())
      return model::Refusal{"spec.managedBy leaves this job to " + spec().managed_by, "Edit it where it runs."};
    const std::string& schedule = snapshot().wanted.meta.label(schedule_label);
    if (schedule.empty()) return std::nullopt;
    return model::Refusal{
        "it is one run of a schedule, and is never edited or repeated",
        fmt::format("Roll out {} for the later runs.", api::Ref{schedule_type, "", schedule}.brief())};
  }

  void add_doubts(const std::string& wanted_image, const api::Pod& driver, const std::string& image,
                  model::Assessment& assessment) const {
    model::Change change = model::whole_spec("the spec may have been edited since, and the operator can miss an edit");
    if (model::match_image(wanted_image, image) > model::ImageMatch::Mirrored) {
      change = model::change("spec.image", image, wanted_image);
      change.evidence = "the operator may have missed an edit, or a webhook changed the image";
    } else if (model::is_unedited_since(snapshot().wanted.meta, driver.meta)) {
      return;
    }
    std::get<model::ByController>(assessment.replacer).doubts =
        model::doubts_about(assessment.sets, change, "a new job", is_driver);
  }

  /// The operator compares the two sides of a watch event, so it never acts on an edit that was made while it was down.
  /// The driver's pod shows only some edits.
  void compare_driver(const model::PodTemplate& wanted, const api::Pod& driver, model::Assessment& assessment) const {
    constexpr std::chrono::seconds time_to_react(20);
    const api::Metadata& resource = snapshot().wanted.meta;
    const Json container = driver.container(wanted.container);
    std::vector<model::Change> changes = shown_by_driver(snapshot().spec(), wanted, container);
    const bool is_missed = resource.generation > 1 && resource.spec_written() >= driver.meta.created &&
                           snapshot().now - resource.spec_written() >= time_to_react;
    if (changes.empty() || !is_missed)
      return add_doubts(wanted.image(), driver, json::text(container, "image"), assessment);
    model::Step& step = assessment.steps.emplace_back(model::patch_step(
        driver.ref(), driver.meta.uid, {}, {},
        fmt::format("the operator has missed the edit of {}, and will not act on it", model::fields_of(changes))));
    step.changes = std::move(changes);
    step.held_back = fmt::format("until `{}` runs the job again", snapshot().wanted.ref().command("rollout restart"));
  }

  Status status_;
  bool reruns_ = false;
  bool surely_reruns_ = false;  // The edit reruns the job under every release of the operator.
};

class ApplicationKind final : public model::Kind {
 public:
  [[nodiscard]] const model::KindInfo& info() const override { return info_; }

  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return std::make_unique<ApplicationWorkload>(snapshot);
  }

  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& stored_spec,
                                          const model::CrdKeeps& /*keeps*/) const override {
    Json spec = restart_mark.kept_in(with_defaults_kept(file_spec, stored_spec), stored_spec);
    json::copy_if_missing(spec, stored_spec, "suspend");  // A queue sets it.
    return {std::move(spec)};
  }

  [[nodiscard]] Json revision_of(Json spec) const override { return revision_of_application(std::move(spec)); }

  [[nodiscard]] std::optional<api::Ref> holder_of(const api::Object& resource) const override {
    const auto owner = std::ranges::find(resource.meta.owners, schedule_type.kind, &api::Owner::kind);
    if (owner == resource.meta.owners.end()) return std::nullopt;
    return api::Ref{schedule_type, resource.meta.ns, owner->name};
  }

 private:
  model::KindInfo info_{.type = application_type,
                        .short_names = {"sparkapp"},
                        .operator_name = operator_name,
                        .name_label = application_label,
                        .own_label_prefixes = own_label_prefixes,
                        .is_queued_whole = true,
                        .holders = {schedule_type},
                        .endpoints = {model::EndpointName::Ui}};
};

}  // namespace

const model::Kind& application_kind() {
  static const ApplicationKind instance;
  return instance;
}

}  // namespace sparkops::kubeflow
