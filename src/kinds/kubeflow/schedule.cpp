#include <algorithm>

#include "kinds/kubeflow/cron.hpp"
#include "kinds/kubeflow/runs.hpp"
#include "kinds/kubeflow/status.hpp"
#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/time_zone.hpp"
#include "sparkops/kinds/kubeflow.hpp"
#include "sparkops/model/builders.hpp"

namespace sparkops::kubeflow {
namespace {

std::string last_run_of(const api::Object& schedule) {
  return json::text(schedule.body, "status.lastRunName");
}

/// The operator's list of zones may be newer than ours, so this is no fault of the spec.
std::optional<model::Refusal> unknown_time_zone(const Json& spec) {
  for (const std::string& zone : {json::text(spec, "timeZone"), time_zone_in(json::text(spec, "schedule"))}) {
    if (!zone.empty() && zone != "Local" && !is_time_zone(zone))
      return model::Refusal{
          fmt::format("\"{}\" is no time zone, so the operator would start no more runs", zone),
          "Name one such as Europe/Berlin or UTC. For a zone that is very new, add --preflight=none."};
  }
  return std::nullopt;
}

class ScheduleWorkload final : public RunsWorkload {
 public:
  explicit ScheduleWorkload(const model::Snapshot& snapshot)
      : RunsWorkload(snapshot, "template"),
        status_(json::member(snapshot.wanted.body, "status")),
        last_run_(snapshot.child(application_type, last_run_of(snapshot.wanted))),
        is_suspended_(json::boolean(snapshot.spec(), "suspend").value_or(false)) {}

  [[nodiscard]] model::Desired render() const override {
    Json revision = json::without_blanks(snapshot().spec());
    revision.erase("suspend");
    const auto runs =
        std::ranges::count_if(snapshot().pods, [](const api::Pod& pod) { return is_driver(pod) && pod.active(); });
    model::Desired desired = render_runs(static_cast<int>(runs), revision);
    const model::Fields top(
        snapshot().spec(), "spec",
        "schedule timeZone template suspend concurrencyPolicy successfulRunHistoryLimit failedRunHistoryLimit",
        desired.fields);
    if (const std::string fault = fault_in_schedule(top.text("schedule")); !fault.empty())
      top.reject("schedule", fault, "The operator would start no more runs.");
    if (runs > 1)
      desired.notes.push_back(
          model::info("several runs are under way: `forward` goes to the newest, and a route to any of them"));
    return desired;
  }

  [[nodiscard]] model::Assessment assess(const model::Desired& desired) const override {
    const auto is_of_template = [](const model::Change& edit) { return model::is_within(edit.field, "spec.template"); };
    model::Assessment assessment{
        .sets = pod_sets(desired),
        .type = model::WorkloadType::Schedule,
        .is_suspended = is_suspended_,
        .replacer = model::ByController{.renews = !snapshot().stored ||
                                                  std::ranges::any_of(model::pending_edits(snapshot()), is_of_template),
                                        .cannot_restart = model::Refusal{"a schedule's runs are never restarted",
                                                                         "An edit reaches the next one by itself."},
                                        .effect_of = [this](const std::string& field) { return effect_of(field); }},
        .objection = unknown_time_zone(snapshot().spec())};
    auto& controller = std::get<model::ByController>(assessment.replacer);
    for (const char* field : {"scheduleState", "lastRun", "lastRunName", "nextRun"}) {
      if (const std::string value = json::text(status_, field); !value.empty())
        assessment.details.push_back({field, value});
    }
    if (!is_suspended_) describe_outlook(controller);
    controller.doubts = model::doubts_about(
        assessment.sets, model::whole_spec("the template may have been edited since its run began"), "the next run",
        [&](const api::Pod& pod) {
          const bool is_compared = last_run_ != nullptr && pod.meta.label(application_label) == last_run_->meta.name;
          return is_driver(pod) && pod.active() && !is_compared &&
                 !model::is_unedited_since(snapshot().wanted.meta, pod.meta);
        });
    if (last_run_ == nullptr) return assessment;

    const Status run = decode_status(*last_run_);
    assessment.details.push_back({"lastRunState", run.state});
    if (run.state == "FAILED" && !controller.setback)
      controller.setback = {model::Setback::Kind::Passing,
                            fmt::format("its last run, {}, failed: {}", last_run_->meta.name, run.error)};
    const auto edits =
        model::edits_between(without_defaults(json::member(last_run_->body, "spec")),
                             without_defaults(json::member(snapshot().spec(), "template")), "spec.template");
    controller.keeps_older_pods = !edits.empty() && std::ranges::any_of(snapshot().pods, &api::Pod::active);
    if (!edits.empty() && snapshot().pending_spec.is_null())
      assessment.notes.push_back(
          model::info(fmt::format("the run {} began before the edit of {}, which reaches only later runs",
                                  last_run_->meta.name, model::fields_of(edits))));
    return assessment;
  }

 private:
  [[nodiscard]] std::string next_run() const { return json::text(status_, "nextRun"); }

  void describe_outlook(model::ByController& controller) const {
    constexpr std::chrono::seconds time_to_react(3);  // Its status does not say which spec it is about.
    const std::string state = json::text(status_, "scheduleState");
    if (state != "Scheduled" || snapshot().now - snapshot().wanted.meta.spec_written() < time_to_react)
      controller.awaited = "the operator to take up the schedule";
    if (state == "Scheduled") controller.outlook = "the next run is at " + next_run();
    if (state == "FailedValidation") {
      controller.setback = {.cause = "the schedule is not valid: " + json::text(status_, "reason"),
                            .hint =
                                "Correct it. Before 2.6 the operator does not notice the correction, so there delete "
                                "the schedule and create it again."};
    }
  }

  [[nodiscard]] std::string effect_of(const std::string& field) const {
    if (model::is_within(field, "spec.template")) return "it reaches only later runs";
    if (field == "spec.suspend" && is_suspended_) return "no run is started, and one that is under way goes on";
    if (field == "spec.suspend" && parse_time(next_run()).value_or(Time::max()) < snapshot().now)
      return "a run starts at once, since one was due at " + next_run();
    if ((field == "spec.schedule" || field == "spec.timeZone") && json::text(status_, "scheduleState") == "Scheduled")
      return "it takes hold only after the run at " + next_run();
    return "it counts from the next run on";
  }

  const Json& status_;
  const api::Object* last_run_;
  bool is_suspended_;
};

class ScheduleKind final : public model::Kind {
 public:
  [[nodiscard]] const model::KindInfo& info() const override { return info_; }

  [[nodiscard]] model::Members members_of(const api::Object& resource) const override {
    const std::string run = last_run_of(resource);
    if (!api::is_dns_name(run)) return {};
    return {.children = {{application_type, resource.meta.ns, run}}};
  }

  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return std::make_unique<ScheduleWorkload>(snapshot);
  }

  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& stored_spec,
                                          const model::CrdKeeps& /*keeps*/) const override {
    Json spec = file_spec;
    json::copy_if_missing(spec, stored_spec, "suspend");
    return {std::move(spec)};
  }

  [[nodiscard]] Json revision_of(Json spec) const override {
    spec.erase("suspend");
    return spec;
  }

 private:
  model::KindInfo info_{.type = schedule_type,
                        .short_names = {"scheduledsparkapp"},
                        .operator_name = operator_name,
                        .name_label = schedule_label,
                        .own_label_prefixes = own_label_prefixes,
                        .children = {application_type},
                        .endpoints = {model::EndpointName::Ui}};
};

}  // namespace

const model::Kind& schedule_kind() {
  static const ScheduleKind instance;
  return instance;
}

}  // namespace sparkops::kubeflow
