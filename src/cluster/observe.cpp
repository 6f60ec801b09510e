#include "sparkops/cluster/observe.hpp"
#include "sparkops/cluster/published_schema.hpp"

#include <algorithm>
#include <set>

#include "cluster/lookups.hpp"
#include "cluster/survey.hpp"
#include "cluster/targets.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::cluster {
namespace {

bool wants(const Target& target, const model::Kind* kind) {
  return target.kind == nullptr || target.kind == kind;
}

/// Empty where we may not, or cannot, read it.
std::optional<api::Object> get_if_allowed(kube::Client& client, const api::Ref& ref) {
  return kube::if_allowed([&] { return client.get(ref); }).value;
}

judge::Subject file_subject(const Target& target) {
  judge::Subject subject{.kind = target.kind, .file = target.file, .named = true};
  const api::Type& type = target.kind->info().type;
  subject.snapshot.resource = api::decode_object(type, api::new_manifest({type, target.ns, target.name}));
  subject.snapshot.now = now();
  return subject;
}

Error not_installed(const api::Type& type) {
  return {Fault::NotFound, "", fmt::format("the cluster has no {} CRD ({})", type.kind, type.resource()),
          "Install its operator, or run `kubectl sparkops setup crds`."};
}

/// Looks further, to say why.
Error not_found(const Session& session, const Target& target) {
  std::vector<std::string> names;
  for (const model::Kind* kind : session.kinds) {
    if (!wants(target, kind)) continue;
    const model::KindInfo& info = kind->info();
    if (info.namesake && get_if_allowed(session.client, {*info.namesake, target.ns, target.name}))
      return {Fault::NotFound, "", namesake_notice(info, target.name)};
    const auto resources = kube::if_allowed([&] { return session.client.list({info.type, target.ns}); });
    if (!resources.unread && !resources.value && target.kind != nullptr) return not_installed(info.type);
    for (const api::Object& resource : resources.value.value_or(std::vector<api::Object>()))
      names.push_back(resource.meta.name);
  }
  const std::string subject =
      target.kind != nullptr ? api::Ref{target.kind->info().type, "", target.name}.brief() : "\"" + target.name + "\"";
  return {Fault::NotFound, "",
          fmt::format("{} is not found in namespace {}{}", subject, target.ns, text::suggestion(target.name, names)),
          "`kubectl sparkops status -A` lists what there is."};
}

/// The targets in one namespace, or in all of them.
class Observer {
 public:
  Observer(const Session& session, const Selection& selection, const std::string& ns, std::vector<Target> targets)
      : session_(session),
        selection_(selection),
        targets_(std::move(targets)),
        scopes_(scopes_for(session, selection, targets_)),
        survey_(session.client, ns, scopes_),
        lookups_(session.client) {}

  std::vector<judge::Subject> observe() {
    survey_.read_everything();
    check_kinds();
    for (std::size_t index = 0; index < scopes_.size(); ++index) add_stored(*scopes_[index].kind, survey_.found(index));
    for (const Target& target : targets_) {
      if (!target.name.empty()) check_named(target);
    }
    for (judge::Subject& subject : subjects_) complete(subject);
    return std::move(subjects_);
  }

 private:
  static std::vector<Survey::KindScope> scopes_for(const Session& session, const Selection& selection,
                                                   const std::vector<Target>& targets) {
    std::vector<std::string> labels{selection.labels, selection.all_namespaces ? selection.fleet_labels : ""};
    std::erase(labels, "");
    std::vector<Survey::KindScope> scopes;
    for (const model::Kind* kind : session.kinds) {
      std::set<std::string> names;
      for (const Target& target : targets) {
        if (wants(target, kind)) names.insert(target.name);
      }
      if (!names.empty()) scopes.push_back({kind, names.size() == 1 ? *names.begin() : "", text::join(labels, ",")});
    }
    return scopes;
  }

  void check_kinds() {
    std::vector<Error> forbidden;
    bool any_read = false;
    for (std::size_t index = 0; index < scopes_.size(); ++index) {
      const Survey::Found& found = survey_.found(index);
      const bool asked_for = std::ranges::find(targets_, scopes_[index].kind, &Target::kind) != targets_.end();
      if (found.forbidden && asked_for) throw Error(*found.forbidden);
      if (!found.installed && asked_for && targets_.front().name.empty())
        throw not_installed(scopes_[index].kind->info().type);
      if (found.forbidden) forbidden.push_back(*found.forbidden);
      any_read = any_read ||
                 (!found.forbidden && found.installed && (scopes_[index].name.empty() || !found.resources.empty()));
    }
    if (!any_read && !forbidden.empty()) throw Error(forbidden.front());
    for (const Error& error : forbidden)
      session_.console.warning(text::cut(error.cause(), ':').first + ", so that kind is left out");
  }

  void add_stored(const model::Kind& kind, Survey::Found& found) {
    std::map<std::pair<std::string, std::string>, std::vector<api::Pod>> pods;
    for (api::Pod& pod : std::exchange(found.pods, {}))
      pods[{pod.meta.ns, pod.meta.label(kind.info().name_label)}].push_back(std::move(pod));
    for (api::Object& resource : found.resources) {
      const auto target = std::ranges::find_if(targets_, [&](const Target& other) {
        return wants(other, &kind) && (other.name.empty() || other.name == resource.meta.name);
      });
      if (target == targets_.end()) continue;
      judge::Subject& subject = subjects_.emplace_back();
      subject.kind = &kind;
      subject.file = target->file;
      subject.named = !target->name.empty();
      subject.snapshot.set_pods(std::move(pods[{resource.meta.ns, resource.meta.name}]));
      judge::set_stored(subject.snapshot, std::move(resource));
    }
  }

  void check_named(const Target& target) {
    std::vector<std::string> matches;
    for (const judge::Subject& subject : subjects_) {
      if (wants(target, subject.kind) && subject.ref().name == target.name) matches.push_back(subject.ref().brief());
    }
    if (matches.size() > 1)
      throw Error(Fault::Usage, "",
                  fmt::format("more than one kind has a \"{}\": {}", target.name, text::join(matches)),
                  "Name one of them as TYPE/NAME.");
    if (!matches.empty()) return;
    if (!target.file) throw not_found(session_, target);
    if (!session_.client.list(
            {.type = target.kind->info().type, .ns = target.ns, .fields = "metadata.name=" + target.name}))
      throw not_installed(target.kind->info().type);
    subjects_.push_back(file_subject(target));
  }

  void complete(judge::Subject& subject) {
    model::Snapshot& snapshot = subject.snapshot;
    snapshot.related = survey_.related_objects(snapshot.resource.meta.ns);
    snapshot.now = session_.client.server_time();
    snapshot.mode = selection_.mode.value_or(operator_evidence(snapshot).value_or(model::OperatorMode::Absent));
    if (const auto holder = subject.kind->holder_of(snapshot.resource))
      snapshot.holder = get_if_allowed(session_.client, *holder);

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
  std::vector<Target> targets_;
  std::vector<Survey::KindScope> scopes_;
  Survey survey_;
  Lookups lookups_;
  std::vector<judge::Subject> subjects_;
  std::map<const model::Kind*, judge::CrdSchema> schemas_;
};

std::vector<Target> targets_of(const Session& session, const Selection& selection) {
  if (!selection.files.empty()) {
    if (!selection.words.empty() || selection.is_fleet())
      throw Error(Fault::Usage, "", "-f names the resources, so it takes no name, -l, --all or -A");
    return targets_in_files(session.console, session.kinds, selection.files, session.ns, session.ns_is_explicit);
  }
  std::vector<Target> targets =
      targets_in_words(session.kinds, selection.words, selection.all_namespaces ? "" : session.ns);
  if (selection.is_fleet() && !targets.front().name.empty())
    throw Error(Fault::Usage, "", "a name cannot be combined with -l, --all or -A");
  if (!selection.all_namespaces || selection.fleet_namespaces.empty()) return targets;
  const model::Kind* kind = targets.front().kind;
  targets.clear();
  for (const std::string& ns : selection.fleet_namespaces) targets.push_back({.kind = kind, .ns = ns});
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
    return std::tie(resource.meta.ns, resource.type.kind, resource.meta.name);
  });
  return subjects;
}

judge::Subject observe_again(const Session& session, const judge::Subject& subject,
                             std::optional<model::OperatorMode> mode) {
  const api::Ref ref = subject.ref();
  judge::Subject fresh = std::move(
      Observer(session, {.mode = mode}, ref.ns, {{subject.kind, ref.ns, ref.name, subject.file}}).observe().front());
  fresh.named = subject.named;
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
