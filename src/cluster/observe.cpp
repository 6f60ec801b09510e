#include "sparkops/cluster/observe.hpp"
#include "sparkops/cluster/published_schema.hpp"

#include <algorithm>

#include "cluster/choice.hpp"
#include "cluster/lookups.hpp"
#include "cluster/members.hpp"
#include "cluster/survey.hpp"
#include "cluster/targets.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/cluster/defaults.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/cluster/settings.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::cluster {
namespace {

using Words = std::vector<std::string>;

model::Kinds joining_by(const Session& session, const model::Defaults& defaults) {
  try {
    return joining_kinds(session.kinds, settings_from(defaults, {}).kinds);
  } catch (const Error& error) {
    session.console.warning("the default " + error.cause());
    return {};
  }
}

/// Only a pod shows that the author could have had one made: whoever may patch a resource can forge its writers.
bool may_make_pods(const model::Snapshot& snapshot) {
  const bool has_operators_pod = std::ranges::any_of(snapshot.pods, [](const api::Pod& pod) {
    return pod.creator() != nullptr && pod.creator()->manager != product_name;
  });
  return (snapshot.mode == model::OperatorMode::Present && has_operators_pod) ||
         route::is_allowed(snapshot, "allow.podsIn", snapshot.resource.meta.ns);
}

/// The targets in one namespace, or in all of them.
class Observer {
 public:
  Observer(const Session& session, const Selection& selection, std::string ns, std::vector<Target> targets)
      : session_(session),
        selection_(selection),
        ns_(std::move(ns)),
        targets_(std::move(targets)),
        lookups_(session.client) {}

  std::vector<judge::Subject> observe() {
    Choice choice(session_, selection_, targets_, joining_kinds(session_.kinds, selection_.joining.value_or(Words())));
    survey_.emplace(session_.client, ns_, choice.scopes()).read_everything();
    // The defaults come with the first round, so that only those who set this pay for a second.
    if (!selection_.joining && choice.let_join(joining_by(session_, survey_->defaults())))
      survey_.emplace(session_.client, ns_, choice.scopes()).read_everything();

    std::vector<judge::Subject> subjects = choice.subjects_in(*survey_);
    for (judge::Subject& subject : subjects) complete(subject);
    read_members(session_.client, subjects);
    for (judge::Subject& subject : subjects) {
      if (selection_.all_namespaces) subject.snapshot.cluster_wide = {may_make_pods(subject.snapshot)};
    }
    return subjects;
  }

 private:
  void complete(judge::Subject& subject) {
    model::Snapshot& snapshot = subject.snapshot;
    snapshot.related = survey_->related_objects(snapshot.resource.meta.ns);
    snapshot.now = session_.client.server_time();
    snapshot.mode = selection_.mode.value_or(operator_evidence(snapshot).value_or(model::OperatorMode::Absent));
    if (const auto holder = subject.kind->holder_of(snapshot.resource))
      snapshot.holder = kube::if_allowed([&] { return session_.client.get(*holder); }).value;

    const judge::CrdSchema& schema =
        schemas_.try_emplace(subject.kind, published_schema(session_.client, subject.ref().type)).first->second;
    for (const std::string& field : route::source_fields(snapshot)) {
      if (json::at(snapshot.resource.body, field).is_null() && !subject.file && !schema.keeps(field))
        snapshot.unread_fields.push_back(field);
    }
    if (subject.file) judge::lay_file_over(subject, schema);
    lookups_.fill(snapshot);
  }

  const Session& session_;
  const Selection& selection_;
  std::string ns_;
  std::vector<Target> targets_;
  std::optional<Survey> survey_;
  Lookups lookups_;
  std::map<const model::Kind*, judge::CrdSchema> schemas_;
};

std::vector<Target> targets_by_files(const Session& session, const Selection& selection) {
  FileChoice choice;
  if (!selection.words.empty()) choice.named = targets_in_words(session.kinds, selection.words, session.ns);
  const auto is_opt_in = [](const Target& target) {
    return target.namesake != nullptr || (target.kind != nullptr && target.kind->info().is_opt_in);
  };
  if (selection.is_fleet() || !std::ranges::all_of(choice.named, is_opt_in))
    throw Error(Fault::Usage, "", "-f names the resources, so it takes no name, -l, --all or -A");

  std::optional<model::Kinds> joining;
  if (selection.joining) joining = joining_kinds(session.kinds, *selection.joining);
  choice.joining = [&] {
    if (!joining) joining = joining_by(session, read_defaults(session.client, session.ns));
    return *joining;
  };
  return targets_in_files(session.console, session.kinds, selection.files, session.ns, session.ns_is_explicit, choice);
}

std::vector<Target> targets_of(const Session& session, const Selection& selection) {
  if (!selection.files.empty()) return targets_by_files(session, selection);
  std::vector<Target> targets =
      targets_in_words(session.kinds, selection.words, selection.all_namespaces ? "" : session.ns);
  if (selection.is_fleet() && !targets.front().name.empty())
    throw Error(Fault::Usage, "", "a name cannot be combined with -l, --all or -A");
  if (!selection.all_namespaces || selection.fleet_namespaces.empty()) return targets;
  const Target everywhere = targets.front();
  targets.clear();
  for (const std::string& ns : selection.fleet_namespaces) targets.emplace_back(everywhere).ns = ns;
  return targets;
}

}  // namespace

std::vector<judge::Subject> observe(const Session& session, const Selection& selection) {
  std::map<std::string, std::vector<Target>> by_namespace;
  for (Target& target : targets_of(session, selection)) by_namespace[target.ns].push_back(std::move(target));
  std::vector<judge::Subject> subjects;
  for (auto& [ns, targets] : by_namespace)
    std::ranges::move(Observer(session, selection, ns, std::move(targets)).observe(), std::back_inserter(subjects));
  std::ranges::sort(subjects, {}, [](const judge::Subject& subject) {
    const api::Object& resource = subject.snapshot.resource;
    return std::tie(resource.meta.ns, subject.kind->info().is_opt_in, resource.type.kind, resource.meta.name);
  });
  return subjects;
}

judge::Subject observe_again(const Session& session, const judge::Subject& subject,
                             std::optional<model::OperatorMode> mode) {
  const api::Ref ref = subject.ref();
  judge::Subject fresh = std::move(
      Observer(session, {.mode = mode, .joining = Words()}, ref.ns, {{subject.kind, ref.ns, ref.name, subject.file}})
          .observe()
          .front());
  fresh.named = subject.named;
  fresh.snapshot.cluster_wide = subject.snapshot.cluster_wide;
  fresh.snapshot.follows_references = subject.snapshot.follows_references;
  if (fresh.snapshot.follows_references) read_references(session.client, {&fresh, 1});
  return fresh;
}

void observe_related_objects(const Session& session, judge::Subject& subject) {
  Survey survey(session.client, subject.ref().ns, {{subject.kind, subject.ref().name}});
  survey.read_related_objects();
  subject.snapshot.related = survey.related_objects(subject.ref().ns);
  observe_lookups(session.client, subject);
}

void observe_lookups(kube::Client& client, judge::Subject& subject) {
  Lookups(client).fill(subject.snapshot);
}

std::vector<judge::Subject> observe_files(const Console& console, const model::Kinds& kinds,
                                          const std::vector<std::string>& files, const std::string& ns,
                                          bool ns_is_explicit) {
  std::vector<judge::Subject> subjects;
  for (const Target& target : targets_in_files(console, kinds, files, ns, ns_is_explicit)) {
    judge::lay_file_over(subjects.emplace_back(file_subject(target)), judge::CrdSchema());
  }
  return subjects;
}

}  // namespace sparkops::cluster
