#include "cluster/choice.hpp"

#include <algorithm>
#include <set>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/judge/overlay.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {
namespace {

Error not_installed(const model::Kind& kind) {
  const api::Type& type = kind.info().type;
  return {Fault::NotFound, "", fmt::format("the cluster has no {} CRD ({})", type.kind, type.resource()),
          kind.own_crd().is_null() ? "Install its operator."
                                   : "Install its operator, or run `kubectl sparkops setup crds`."};
}

/// The error for a missing target. It lists the namespace to suggest a name, or to find that the CRD is missing.
Error not_found(const Session& session, const Target& target) {
  std::vector<std::string> names;
  std::string hint = "`kubectl sparkops status -A` lists what there is.";
  bool is_installed = target.kinds.empty();
  for (const model::Kind* kind : session.kinds) {
    if (!target.covers(kind)) continue;
    const auto resources = kube::if_possible([&] { return session.client.list({kind->info().type, target.ns}); });
    is_installed = is_installed || resources.unread || resources.value;
    for (const api::Object& resource : resources.value.value_or(std::vector<api::Object>())) {
      if (resource.meta.name == target.name)
        hint = fmt::format("If you mean {}, give both its type and its name.", resource.ref().brief());
      if (resource.meta.name != target.name && kind->recognises(resource.body)) names.push_back(resource.meta.name);
    }
  }
  if (!is_installed) return not_installed(*target.kinds.front());
  return {
      Fault::NotFound, "",
      fmt::format("{} is not found in namespace {}{}", target.str(), target.ns, text::suggestion(target.name, names)),
      hint};
}

void add_stored(const std::vector<Target>& targets, Survey::Found& found, std::vector<judge::Resource>& resources) {
  const model::Kind& kind = *found.scope.kind;
  std::map<std::pair<std::string, std::string>, std::vector<api::Pod>> pods;
  for (api::Pod& pod : std::exchange(found.pods, {}))
    pods[{pod.meta.ns, pod.meta.label(kind.info().name_label)}].push_back(std::move(pod));
  for (api::Object& object : found.resources) {
    const auto target =
        std::ranges::find_if(targets, [&](const Target& other) { return other.matches(kind, object.body); });
    if (target == targets.end()) continue;
    judge::Resource& resource = resources.emplace_back(judge::Resource{.kind = &kind, .file = target->file});
    resource.named = !target->name.empty();
    resource.lacks_mark = kind.info().needs_mark && !resource.named && !model::is_marked_as_ours(object.body);
    resource.snapshot.set_pods(std::move(pods[{object.meta.ns, object.meta.name}]));
    judge::set_stored(resource.snapshot, std::move(object));
  }
}

/// A forbidden kind is an error only where no other kind has a match for the target.
void require_an_answer(const Target& target, const std::vector<Survey::Found>& all, bool has_match) {
  const Error* denial = nullptr;
  bool is_listed = false;
  for (const Survey::Found& found : all) {
    if (!target.covers(found.scope.kind)) continue;
    if (found.unread && denial == nullptr) denial = &*found.unread;
    is_listed = is_listed || (!found.unread && found.installed && target.name.empty());
  }
  if (has_match || is_listed) return;
  if (denial != nullptr) throw Error(*denial);
  if (target.name.empty() && !target.kinds.empty()) throw not_installed(*target.kinds.front());
}

void settle(const Session& session, const Target& target, const std::vector<Survey::Found>& all,
            std::vector<judge::Resource>& resources) {
  std::vector<api::Ref> matches;
  for (const judge::Resource& resource : resources) {
    if (target.name == resource.ref().name && target.covers(resource.kind)) matches.push_back(resource.ref());
  }
  refuse_ambiguity(target, matches);
  require_an_answer(target, all, !matches.empty());
  if (!matches.empty() || target.name.empty()) return;
  if (!target.file) throw not_found(session, target);
  const model::Kind& kind = *target.kinds.front();
  if (!session.client.list({.type = kind.info().type, .ns = target.ns, .fields = "metadata.name=" + target.name}))
    throw not_installed(kind);
  resources.push_back(file_resource(target));
}

}  // namespace

judge::Resource file_resource(const Target& target) {
  judge::Resource resource{.kind = target.kinds.front(), .file = target.file, .named = true};
  const api::Type& type = resource.kind->info().type;
  resource.snapshot.wanted = api::decode_object(type, api::new_manifest({type, target.ns, target.name}));
  resource.snapshot.now = now();
  return resource;
}

std::vector<Survey::KindScope> scopes_for(const Session& session, const Selection& selection,
                                          const std::vector<Target>& targets) {
  std::vector<std::string> labels{selection.labels, selection.all_namespaces ? selection.fleet_labels : ""};
  std::erase(labels, "");
  std::vector<Survey::KindScope> scopes;
  for (const model::Kind* kind : session.kinds) {
    std::set<std::string> names;
    for (const Target& target : targets) {
      if (target.covers(kind)) names.insert(target.name);
    }
    if (!names.empty()) scopes.push_back({kind, names, text::join(labels, ",")});
  }
  return scopes;
}

Selected choose(const Session& session, const std::vector<Target>& targets, Survey& survey) {
  Selected selected;
  for (Survey::Found& found : survey.found()) {
    add_stored(targets, found, selected.resources);
    if (found.unread)
      selected.left_out.push_back(
          {found.scope.kind->info().type, targets.front().ns, text::cut(found.unread->cause(), ':').first, true});
  }
  for (const Target& target : targets) settle(session, target, survey.found(), selected.resources);
  return selected;
}

}  // namespace sparkops::cluster
