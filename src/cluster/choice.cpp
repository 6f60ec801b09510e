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

/// A request is forbidden before its type is found missing, but anyone may ask whether a group is served.
bool is_group_served(kube::Client& client, const model::Kind& kind) {
  const auto group = kube::if_possible([&] { return client.get_path("/apis/" + kind.info().type.api_version()); });
  return group.value || group.unread;
}

/// Looks further, to say why.
Error not_found(const Session& session, const Target& target) {
  std::vector<std::string> names;
  std::string hint = "`kubectl sparkops status -A` lists what there is.";
  for (const model::Kind* kind : session.kinds) {
    if (target.kind != nullptr && target.kind != kind) continue;
    const auto resources = kube::if_possible([&] { return session.client.list({kind->info().type, target.ns}); });
    if (!resources.unread && !resources.value && target.kind != nullptr) return not_installed(*kind);
    for (const api::Object& resource : resources.value.value_or(std::vector<api::Object>())) {
      if (!kind->recognises(resource.body)) continue;
      if (resource.meta.name != target.name) names.push_back(resource.meta.name);
      if (resource.meta.name == target.name) hint = fmt::format("If you mean {}, name it so.", resource.ref().brief());
    }
  }
  const std::string subject =
      target.kind != nullptr ? api::Ref{target.kind->info().type, "", target.name}.brief() : "\"" + target.name + "\"";
  return {Fault::NotFound, "",
          fmt::format("{} is not found in namespace {}{}", subject, target.ns, text::suggestion(target.name, names)),
          hint};
}

}  // namespace

judge::Subject file_subject(const Target& target) {
  judge::Subject subject{.kind = target.kind, .file = target.file, .named = true};
  const api::Type& type = target.kind->info().type;
  subject.snapshot.resource = api::decode_object(type, api::new_manifest({type, target.ns, target.name}));
  subject.snapshot.now = now();
  return subject;
}

Choice::Choice(const Session& session, const Selection& selection, std::vector<Target> targets, model::Kinds joining)
    : session_(session), selection_(selection), targets_(std::move(targets)), joining_(std::move(joining)) {
  find_scopes();
}

bool Choice::asks_for(const Target& target, const model::Kind* kind) const {
  if (target.kind != nullptr) return target.kind == kind;
  return !kind->info().is_opt_in || std::ranges::count(joining_, kind) > 0;
}

bool Choice::covers(const Target& target, const model::Kind* kind) const {
  return asks_for(target, kind) || target.namesake == kind ||
         (target.kind == nullptr && selection_.unasked != Unasked::Ignored);
}

bool Choice::is_asked_for(const model::Kind* kind) const {
  return std::ranges::any_of(targets_, [&](const Target& target) { return asks_for(target, kind); });
}

void Choice::find_scopes() {
  std::vector<std::string> labels{selection_.labels, selection_.all_namespaces ? selection_.fleet_labels : ""};
  std::erase(labels, "");
  scopes_.clear();
  for (const model::Kind* kind : session_.kinds) {
    std::set<std::string> names;
    for (const Target& target : targets_) {
      if (covers(target, kind)) names.insert(target.name);
    }
    if (!names.empty())
      scopes_.push_back({kind, names.size() == 1 ? *names.begin() : "", text::join(labels, ","), !is_asked_for(kind)});
  }
}

bool Choice::let_join(model::Kinds joining) {
  const std::size_t before = scopes_.size();
  joining_ = std::move(joining);
  find_scopes();
  return scopes_.size() > before;
}

Survey::Found& Choice::found_of(Survey& survey, const model::Kind* kind) const {
  const auto scope = std::ranges::find(scopes_, kind, &Survey::KindScope::kind);
  return survey.found(static_cast<std::size_t>(scope - scopes_.begin()));
}

/// The word means the namesake only where it is certain that it cannot mean the other.
void Choice::settle_namesake(Survey& survey, Target& target) const {
  const Survey::Found& first = found_of(survey, target.kind);
  const auto has_it = [&](const Survey::Found& found) {
    return std::ranges::any_of(
        found.resources, [&](const api::Object& one) { return target.name.empty() || one.meta.name == target.name; });
  };
  const bool has_namesake = has_it(found_of(survey, target.namesake));
  const bool is_free = !target.name.empty() && !first.unread && !has_it(first);
  if ((is_free && has_namesake) || (!has_it(first) && !is_group_served(session_.client, *target.kind) &&
                                    is_group_served(session_.client, *target.namesake))) {
    target.kind = std::exchange(target.namesake, nullptr);
    return;
  }
  if (target.name.empty() && selection_.unasked != Unasked::Ignored) return;
  const api::Type& other = std::exchange(target.namesake, nullptr)->info().type;
  if (has_namesake)
    session_.console.note(fmt::format("this is about {}; for that of {}, name {}{}", target.kind->info().type.group,
                                      other.group, other.word(), target.name.empty() ? "" : "/" + target.name));
}

void Choice::check_kinds(Survey& survey) const {
  std::vector<Error> unread;
  std::vector<std::string> unshown;
  bool any_read = false;
  for (const Survey::KindScope& scope : scopes_) {
    const Survey::Found& found = found_of(survey, scope.kind);
    const bool is_named = std::ranges::find(targets_, scope.kind, &Target::kind) != targets_.end();
    if (found.unread && is_named) throw Error(*found.unread);
    if (!found.installed && is_named && targets_.front().name.empty()) throw not_installed(*scope.kind);
    if (is_asked_for(scope.kind)) {
      if (found.unread) unread.push_back(*found.unread);
      any_read = any_read || (!found.unread && found.installed && (scope.name.empty() || !found.resources.empty()));
    } else if (found.unread && selection_.unasked == Unasked::Shown && targets_.front().name.empty()) {
      unshown.push_back(scope.kind->info().type.resource());
    }
  }
  if (!any_read && subjects_.empty() && !unread.empty()) throw Error(unread.front());
  for (const Error& error : unread)
    session_.console.warning(text::cut(error.cause(), ':').first + ", so that kind is left out");
  if (!unshown.empty()) session_.console.note("left out, since they cannot be listed: " + text::join(unshown));
}

void Choice::add_stored(const model::Kind& kind, Survey::Found& found) {
  std::map<std::pair<std::string, std::string>, std::vector<api::Pod>> pods;
  for (api::Pod& pod : std::exchange(found.pods, {}))
    pods[{pod.meta.ns, pod.meta.label(kind.info().name_label)}].push_back(std::move(pod));
  for (api::Object& resource : found.resources) {
    const auto target = std::ranges::find_if(targets_, [&](const Target& other) {
      if (!covers(other, &kind) || (!other.name.empty() && other.name != resource.meta.name)) return false;
      return (other.kind != nullptr && !other.name.empty()) || kind.recognises(resource.body);
    });
    if (target == targets_.end()) continue;
    judge::Subject& subject = subjects_.emplace_back();
    subject.kind = &kind;
    subject.file = target->file;
    subject.named = !target->name.empty();
    subject.is_unasked = !asks_for(*target, &kind);
    subject.snapshot.set_pods(std::move(pods[{resource.meta.ns, resource.meta.name}]));
    judge::set_stored(subject.snapshot, std::move(resource));
  }
}

void Choice::check_named(const Target& target) {
  const auto is_match = [&](const judge::Subject& subject) {
    return covers(target, subject.kind) && subject.snapshot.resource.meta.name == target.name;
  };
  // A bare name means what it did before a kind that nobody asked for had it too.
  if (std::ranges::any_of(subjects_, [&](const judge::Subject& one) { return is_match(one) && !one.is_unasked; }))
    std::erase_if(subjects_, [&](const judge::Subject& one) { return is_match(one) && one.is_unasked; });
  std::vector<std::string> matches;
  for (judge::Subject& subject : subjects_) {
    if (!is_match(subject)) continue;
    matches.push_back(subject.ref().brief());
    subject.is_unasked = false;
  }
  if (matches.size() > 1)
    throw Error(Fault::Usage, "", fmt::format("more than one kind has a \"{}\": {}", target.name, text::join(matches)),
                "Name one of them as TYPE/NAME.");
  if (!matches.empty()) return;
  if (!target.file) throw not_found(session_, target);
  if (!session_.client.list(
          {.type = target.kind->info().type, .ns = target.ns, .fields = "metadata.name=" + target.name}))
    throw not_installed(*target.kind);
  subjects_.push_back(file_subject(target));
}

std::vector<judge::Subject> Choice::subjects_in(Survey& survey) {
  for (Target& target : targets_) {
    if (target.namesake != nullptr) settle_namesake(survey, target);
  }
  for (const Survey::KindScope& scope : scopes_) add_stored(*scope.kind, found_of(survey, scope.kind));
  check_kinds(survey);
  for (const Target& target : targets_) {
    if (!target.name.empty()) check_named(target);
  }
  return std::move(subjects_);
}

}  // namespace sparkops::cluster
