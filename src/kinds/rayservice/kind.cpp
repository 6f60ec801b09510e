#include <algorithm>

#include "kinds/rayservice/progress.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kinds/ray.hpp"
#include "sparkops/kinds/ray/nested.hpp"
#include "sparkops/kinds/rayservice.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/queue.hpp"

namespace sparkops::rayservice {
namespace {

using Effect = ClusterEdit::Effect;

const Json& cluster_spec(const Json& spec) {
  return json::member(spec, "rayClusterConfig");
}

/// The first cluster is pending until it serves, and is the only one to look at meanwhile.
const std::string& serving_cluster(const Status& status) {
  return status.active.name.empty() ? status.pending.name : status.active.name;
}

void add_details(const char* role, const ClusterStatus& cluster, std::vector<model::Detail>& details) {
  if (cluster.name.empty()) return;
  details.push_back({fmt::format("{}Cluster", role), cluster.name});
  for (const auto& [name, application] : cluster.applications)
    details.push_back({fmt::format("{}Applications.{}", role, name), application.status});
}

class ServiceWorkload final : public ray::NestedWorkload, public model::Rolling, public model::Holding {
 public:
  ServiceWorkload(const model::Snapshot& snapshot, Status status)
      : NestedWorkload(snapshot, cluster_path, cluster_spec(restart_mark.removed_from(snapshot.spec())),
                       serving_cluster(status)),
        spec_(decode_spec(snapshot.spec())),
        status_(std::move(status)) {
    // KubeRay copies rayClusterConfig.suspend only into a new cluster, and leaves it to Kueue from then on.
    const api::Object* live = snapshot.child(ray::type, serving_cluster(status_));
    const bool is_asked_to = json::boolean(cluster_spec(snapshot.spec()), "suspend").value_or(false);
    is_cluster_suspended_ = live == nullptr || (is_asked_to && model::kueue::manages(snapshot.wanted.meta))
                                ? is_asked_to
                                : json::boolean(live->body, "spec.suspend").value_or(false);
    if (!snapshot.stored || snapshot.pending_spec.is_null()) return;
    const Json& stored = json::member(snapshot.stored->body, "spec");
    edit_ = {cluster_spec(stored), cluster_spec(snapshot.spec()), live};
    is_requeued_ = ray::is_requeued_for(snapshot.wanted, cluster_spec(stored), cluster_spec(snapshot.spec()));
    const bool starts_to_switch =
        json::text(stored, "upgradeStrategy.type") != spec_.strategy && is_behind(status_.active);
    replaces_cluster_ = is_requeued_ || (spec_.may_switch() && (edit_.effect == Effect::Switch || starts_to_switch)) ||
                        spec_.suspended != json::boolean(stored, "suspend").value_or(false);
  }

  [[nodiscard]] model::Desired render() const override {
    model::Desired desired = NestedWorkload::render();
    std::ranges::copy(spec_.fields.unknown, std::back_inserter(desired.fields.unknown));
    std::ranges::copy(spec_.fields.faults, std::back_inserter(desired.fields.faults));
    desired.pods.front().inputs["serveConfigV2"] = json::member(snapshot().spec(), "serveConfigV2");
    if (!replaces_cluster_)
      take_scale_of(status_.pending.name.empty() ? status_.active.name : status_.pending.name, desired);
    for (model::PodTemplate& pods : desired.pods)
      pods.replicas = spec_.suspended || is_cluster_suspended_ ? 0 : pods.replicas;
    return desired;
  }

  [[nodiscard]] model::Assessment assess(const model::Desired& desired) const override {
    model::Assessment assessment{
        .sets = pod_sets(desired),
        .is_suspended = spec_.suspended || is_cluster_suspended_,
        .cannot_replace_any = obstacle(),
        .restart_warnings = {"both clusters need room until the old one has no work, and KubeRay has deleted it"},
        .objection = objection()};
    if (is_requeued_) assessment.restart_warnings = {ray::requeue_warning(snapshot().wanted)};
    if (edit_.effect == Effect::InPlace && !replaces_cluster_) mark_surplus_workers(assessment);
    Progress progress = progress_of(spec_, status_, snapshot());
    if (progress.awaited.empty()) progress.awaited = awaited_workers(desired, assessment.sets);
    if (!snapshot().pending_spec.is_null() || is_cluster_suspended_) progress = {};
    assessment.replacer = model::ByController{
        .renews = replaces_cluster_ || edit_.effect == Effect::InPlace || !snapshot().stored,
        .overlaps = !spec_.suspended && !is_requeued_,
        .effect_of = [this](const std::string& field) { return effect_of(field, edit_, spec_.may_switch()); },
        .has_seen_spec = status_.is_current,
        .awaited = progress.awaited,
        .setback = progress.setback,
        .read_warning = read_warning};
    add_ignored_edits(assessment);
    add_details("active", status_.active, assessment.details);
    add_details("pending", status_.pending, assessment.details);
    return assessment;
  }

  /// KubeRay reads the applications' states before it sends a config, so its first status shows those of the old one.
  [[nodiscard]] bool has_taken_spec(model::PodAccess& access, const api::Pod& server) const override {
    constexpr std::chrono::seconds later_status(10);
    try {
      const model::Applications live = applications_on(access, server);
      return std::ranges::all_of(spec_.applications, [&](const std::string& name) {
        return live.by_name.contains(name) && live.by_name.at(name).health == model::Application::Health::Running;
      });
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;
      return snapshot().now - status_.updated > later_status;
    }
  }

  /// A new cluster gets the applications of the config, so those are no reason to wait.
  [[nodiscard]] model::Work running_work(model::PodAccess& access, const api::Pod& server,
                                         const model::Waiver& waiver) const override {
    const Json& stored = json::member(snapshot().stored.value().body, "spec");
    model::Work work = NestedWorkload::running_work(
        access, server,
        {.applications = decode_spec(stored).applications,
         .configured_applications = is_held(server) && ray::cluster_of(server) != status_.active.name,
         .actors = waiver.actors,
         .idle_for = waiver.idle_for});
    for (const auto& [name, application] : status_.active.applications) {
      if (std::ranges::count(work.uses, name, &model::Use::name) == 0)
        work.uses.push_back({.type = model::UseType::Application,
                             .name = name,
                             .state = application.status,
                             .detail = "a new cluster gets it from serveConfigV2",
                             .awaited = false,
                             .is_no_loss = true});
    }
    return work;
  }

  [[nodiscard]] const model::Rolling* rolling() const override { return this; }
  [[nodiscard]] model::SpecEdit with_image(const std::string& image, const std::string& group) const override {
    return with_cluster(cluster_rolling().with_image(image, group));
  }
  [[nodiscard]] model::SpecEdit with_images(const StringMap& images) const override {
    return with_cluster(cluster_rolling().with_images(images));
  }
  [[nodiscard]] model::SpecEdit with_set_from(const Json& earlier_spec, const std::string& set) const override {
    return with_cluster(cluster_rolling().with_set_from(cluster_spec(earlier_spec), set));
  }
  [[nodiscard]] std::optional<model::SpecEdit> with_restart(Time time) const override {
    return model::SpecEdit{restart_mark.set_in(snapshot().spec(), time)};
  }
  [[nodiscard]] model::Trials trials(const model::Desired& desired,
                                     const std::set<std::string>& changing) const override {
    return cluster_rolling().trials(desired, changing);
  }
  [[nodiscard]] std::optional<model::Refusal> judge_images(
      const std::vector<model::ImageReport>& reports) const override {
    return cluster_rolling().judge_images(reports);
  }

  [[nodiscard]] const model::Holding* holding() const override { return this; }

  [[nodiscard]] std::string owner_of(const api::Pod& pod) const override {
    return pod.meta.label("ray.io/node-type") == "head" ? ray::cluster_of(pod) : "";
  }

  /// KubeRay gets the clusters of its status by name, and lists those to delete by this label.
  [[nodiscard]] Json patch_for(const api::Object& /*owner*/, bool is_held) const override {
    const Json origin = is_held ? Json() : Json(snapshot().wanted.meta.name);
    return {{"metadata", {{"labels", {{"ray.io/originated-from-cr-name", origin}}}}}};
  }
  [[nodiscard]] bool is_used_while_held() const override { return true; }

 private:
  [[nodiscard]] bool is_held(const api::Pod& pod) const {
    const auto hold = model::hold_of(snapshot().wanted.meta);
    return hold && hold->owner == ray::cluster_of(pod);
  }

  [[nodiscard]] model::SpecEdit with_cluster(model::SpecEdit edit) const {
    Json spec = snapshot().spec();
    spec["rayClusterConfig"] = std::move(edit.spec);
    return {restart_mark.kept_in(std::move(spec), snapshot().spec()), std::move(edit.notes)};
  }

  [[nodiscard]] bool is_behind(const ClusterStatus& cluster) const {
    return !lacked_by(snapshot().child(ray::type, cluster.name), snapshot()).empty();
  }

  [[nodiscard]] std::vector<model::PodSet> pod_sets(const model::Desired& desired) const {
    const std::string& active = status_.active.name;
    const std::string& pending = status_.pending.name;
    std::vector<model::PodSet> sets = model::sets_of(desired, snapshot().pods, [&](const api::Pod& pod) {
      return ray::cluster_of(pod) == active || ray::cluster_of(pod) == pending ? set_of(desired, pod) : "";
    });
    // KubeRay abandons a pending cluster that a newer spec outdates, but its status says so only once it has seen that
    // spec.
    const bool is_pending_outdated = !status_.is_current && is_behind(status_.pending);
    model::mark_old(sets, spec_.suspended ? "the service is suspended" : "KubeRay switches to a new cluster",
                    [&](const api::Pod& pod) {
                      return replaces_cluster_ ||
                             (ray::cluster_of(pod) == active ? !pending.empty() : is_pending_outdated);
                    });
    std::ranges::partition(sets.front().members,
                           [&](const model::Member& head) { return ray::cluster_of(*head.pod) == active; });
    return sets;
  }

  /// An update in place overwrites the live cluster's scale too, and KubeRay deletes any of a group's workers to meet
  /// it.
  void mark_surplus_workers(model::Assessment& assessment) const {
    const model::Desired by_spec = NestedWorkload::render();
    std::set<std::string> shrinking;
    for (std::size_t index = 1; index < by_spec.pods.size(); ++index) {
      const model::PodTemplate& group = by_spec.pods[index];
      const auto live = std::ranges::count_if(assessment.sets[index].members,
                                              [](const model::Member& worker) { return worker.pod->active(); });
      if (live > std::int64_t{group.replicas} * group.hosts) shrinking.insert(group.set);
    }
    model::mark_old(assessment.sets, "KubeRay may delete it, as the update in place lowers its group's replicas",
                    [&](const api::Pod& pod) { return shrinking.contains(set_of(by_spec, pod)); });
    assessment.restart_warnings = {"KubeRay deletes the surplus workers, whatever they run"};
  }

  [[nodiscard]] std::string awaited_workers(const model::Desired& desired,
                                            const std::vector<model::PodSet>& sets) const {
    if (snapshot().child(ray::type, status_.active.name) == nullptr) return {};  // Its scale is unknown.
    for (std::size_t index = 1; index < desired.pods.size(); ++index) {
      const std::int64_t wanted = std::int64_t{desired.pods[index].replicas} * desired.pods[index].hosts;
      const auto running = std::ranges::count(sets[index].members, api::PodPhase::Running,
                                              [](const model::Member& member) { return member.pod->phase; });
      if (running < wanted) return fmt::format("{}: {} of {} running", sets[index].name, running, wanted);
    }
    return {};
  }

  [[nodiscard]] std::optional<model::Refusal> obstacle() const {
    if (!spec_.managed_by.empty())
      return model::Refusal{"spec.managedBy leaves this service to " + spec_.managed_by, "Roll it out where it runs."};
    if (edit_.effect != Effect::Switch || spec_.may_switch() || spec_.suspended || !is_behind_wanted())
      return std::nullopt;
    return model::Refusal{"KubeRay would do nothing about this spec, because upgradeStrategy.type is None",
                          "Set it to NewCluster, or store the spec with `kubectl apply`."};
  }

  /// An edit that only takes back one which KubeRay has ignored leaves nothing to do.
  [[nodiscard]] bool is_behind_wanted() const {
    const api::Object* live = snapshot().child(ray::type, serving_cluster(status_));
    return live == nullptr ||
           ClusterEdit(json::member(live->body, "spec"), cluster_spec(snapshot().spec()), live).effect ==
               Effect::Switch;
  }

  void add_ignored_edits(model::Assessment& assessment) const {
    const std::string remedy = fmt::format("`{}` makes one", snapshot().wanted.ref().command("rollout restart"));
    if (!snapshot().pending_spec.is_null()) {
      if (edit_.effect == Effect::Nothing && !replaces_cluster_ && !edit_.ignored.empty())
        assessment.notes.push_back(model::warning(fmt::format("KubeRay ignores {} until it next makes a cluster; {}",
                                                              model::fields_of(edit_.ignored), remedy)));
      return;
    }
    const std::string& newest = status_.pending.name.empty() ? status_.active.name : status_.pending.name;
    // A new release of KubeRay copies the spec into the running cluster, and so does an update in place.
    auto [changes, doubts] = drift_within(newest, assessment.sets);
    std::get<model::ByController>(assessment.replacer).doubts = std::move(doubts);
    const api::Object* live = snapshot().child(ray::type, newest);
    if (live == nullptr) return;
    const auto& setback = assessment.controller()->setback;
    const bool is_unfollowed = setback && setback->kind == model::Setback::Kind::Ignored;
    std::string until = "KubeRay next makes a cluster; " + remedy;
    if (auto lacked = lacked_by(live, snapshot()); !lacked.empty() && (is_unfollowed || !status_.is_current)) {
      changes = std::move(lacked);
      until = is_unfollowed ? "spec.upgradeStrategy.type is NewCluster" : "KubeRay takes up the spec";
    } else if (auto ignored = ignored_by(*live, cluster_spec(snapshot().spec())); !ignored.empty()) {
      changes = std::move(ignored);
    }
    if (changes.empty()) return add_doubts_about_removals(*live, assessment);
    model::Step& step = assessment.steps.emplace_back(
        model::patch_step(live->ref(), live->meta.uid, {}, {}, "KubeRay has not applied " + model::fields_of(changes)));
    step.changes = std::move(changes);
    step.held_back = "until " + until;
  }

  /// A field that only the live cluster has may have been removed from the spec, or added by a webhook or a queue. It
  /// was added if KubeRay is sure to have compared that field.
  void add_doubts_about_removals(const api::Object& live, model::Assessment& assessment) const {
    if (model::is_unedited_since(snapshot().wanted.meta, live.meta)) return;
    ClusterEdit edit(json::member(live.body, "spec"), cluster_spec(snapshot().spec()), &live);
    std::erase_if(edit.ignored,
                  [](const model::Change& change) { return !text::contains(change.field, ".template."); });
    if (!status_.is_current || !spec_.may_switch() || spec_.strategy.empty())
      std::ranges::move(edit.noticed, std::back_inserter(edit.ignored));
    for (model::Change& change : edit.ignored) {
      change.evidence = "either the spec was edited after its RayCluster was made, or a webhook has changed that";
      std::ranges::move(model::doubts_about(assessment.sets, change, "KubeRay's next cluster"),
                        std::back_inserter(std::get<model::ByController>(assessment.replacer).doubts));
    }
  }

  Spec spec_;
  Status status_;
  ClusterEdit edit_;  // From the stored spec to the pending one.
  bool replaces_cluster_ = false;
  bool is_requeued_ = false;           // Kueue would queue the service again for the pending spec.
  bool is_cluster_suspended_ = false;  // The cluster itself is suspended, as by a queue.
};

class ServiceKind final : public model::Kind {
 public:
  [[nodiscard]] const model::KindInfo& info() const override { return info_; }

  [[nodiscard]] model::Members members_of(const api::Object& resource) const override {
    const Status status = decode_status(resource);
    model::Members members;
    for (const ClusterStatus* cluster : {&status.active, &status.pending})
      ray::add_cluster(resource, cluster->name, members);
    if (const auto hold = model::hold_of(resource.meta); hold && hold->owner != status.active.name)
      ray::add_cluster(resource, hold->owner, members);
    return members;
  }

  [[nodiscard]] std::unique_ptr<model::Workload> load(const model::Snapshot& snapshot) const override {
    return std::make_unique<ServiceWorkload>(snapshot, decode_status(snapshot.wanted));
  }

  [[nodiscard]] model::Import import_spec(const Json& file_spec, const Json& stored_spec,
                                          const model::CrdKeeps& /*keeps*/) const override {
    Json spec = file_spec;
    if (cluster_spec(spec).is_object())
      spec["rayClusterConfig"] =
          ray::kind()
              .import_spec(cluster_spec(spec), cluster_spec(stored_spec), [](const std::string&) { return true; })
              .spec;
    json::copy_if_missing(spec, stored_spec, "suspend");
    return {restart_mark.kept_in(std::move(spec), stored_spec)};
  }

  [[nodiscard]] Json revision_of(Json spec) const override {
    spec.erase("suspend");
    spec["rayClusterConfig"] = ray::kind().revision_of(cluster_spec(spec));
    return restart_mark.removed_from(std::move(spec));
  }

 private:
  model::KindInfo info_{.type = ray::service_type,
                        .operator_name = "KubeRay",
                        .own_label_prefixes = ray::kind().info().own_label_prefixes,
                        .is_queued_whole = true,
                        .children = {ray::type},
                        .held = {ray::type},
                        .suspend_field = {{"suspend", true}},
                        .endpoints = ray::kind().info().endpoints};
};

}  // namespace

const model::Kind& kind() {
  static const ServiceKind instance;
  return instance;
}

}  // namespace sparkops::rayservice
