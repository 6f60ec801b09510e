#include "sparkops/model/builders.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::model {

Json minimal_crd(const KindInfo& info) {
  Json crd = api::new_manifest({api::types::crd, "", info.type.resource()});
  crd["metadata"]["labels"][api::keys::managed_by] = product_name;
  const Json open = {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  const Json version = {
      {"name", info.type.version},
      {"served", true},
      {"storage", true},
      {"subresources", {{"status", Json::object()}}},
      {"schema", {{"openAPIV3Schema", {{"type", "object"}, {"properties", {{"spec", open}, {"status", open}}}}}}}};
  crd["spec"] = {{"group", info.type.group},
                 {"scope", "Namespaced"},
                 {"versions", Json::array({version})},
                 {"names",
                  {{"kind", info.type.kind},
                   {"plural", info.type.plural},
                   {"singular", text::lower(info.type.kind)},
                   {"shortNames", info.short_names}}}};
  return crd;
}

void set_condition(Json& status, const Json& previous, const std::string& type, bool holds, const std::string& reason,
                   Time now) {
  // An operator that starts later rewrites this message, which is how we learn of it.
  Json condition = {{"type", type},
                    {"status", holds ? "True" : "False"},
                    {"reason", reason},
                    {"message", fmt::format("As last seen by {}", product_name)},
                    {"lastTransitionTime", format_time(now)}};
  for (const Json& old : json::list(previous, "conditions")) {
    if (json::text(old, "type") == type && json::at(old, "status") == condition["status"])
      condition["lastTransitionTime"] = json::at(old, "lastTransitionTime");
  }
  status["conditions"].push_back(std::move(condition));
}

Json status_if_changed(Json status, const Json& previous, Time now) {
  status["lastUpdateTime"] = json::at(previous, "lastUpdateTime");
  if (json::without_blanks(status) == json::without_blanks(previous)) return nullptr;
  status["lastUpdateTime"] = format_time(now);
  return json::without_blanks(std::move(status));
}

void ensure_object(const Snapshot& snapshot, const Manifest& wanted, const std::string& name_label,
                   Assessment& assessment) {
  if (snapshot.related->visibility(wanted.type) != Visibility::Listed) return;
  const api::Object* live = snapshot.related->find(wanted.type, json::text(wanted.body, "metadata.name"));
  if (live != nullptr && live->meta.label(name_label) != snapshot.wanted.meta.name) {
    assessment.clash = {live->ref().brief() + " exists, and does not belong to this resource", "Rename or delete it."};
    return;
  }
  if (live != nullptr && live->meta.writer(product_name) == nullptr) return;
  if (auto step = sync_step(wanted, live, Part::Support)) assessment.steps.push_back(std::move(*step));
}

std::optional<Refusal> refuse_unknown(const std::vector<UnknownField>& fields, const std::string& operator_name) {
  if (fields.empty()) return std::nullopt;
  std::vector<std::string> paths;
  paths.reserve(fields.size());
  for (const UnknownField& field : fields) paths.push_back(field.path);
  return Refusal{"cannot build the pods, because this release does not know " + text::join(paths),
                 fmt::format("Remove or correct it, or let {} build the pods.", operator_name)};
}

std::string format_version(std::array<int, 3> version) {
  return fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

std::optional<std::array<int, 3>> parse_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  const std::vector<std::string> parts = text::split(text.substr(0, text.find_first_not_of("0123456789.")), '.');
  if (parts.size() < 2) return std::nullopt;
  std::array<int, 3> version{};
  for (std::size_t index = 0; index < std::min(parts.size(), version.size()); ++index) {
    version.at(index) = static_cast<int>(text::to_integer(parts[index].substr(0, 6)).value_or(0));
  }
  return version;
}

std::vector<PodSet> sets_of(const Desired& desired, const std::vector<api::Pod>& pods,
                            const std::function<std::string(const api::Pod&)>& set_of) {
  std::vector<PodSet> sets;
  for (const PodTemplate& wanted : desired.pods) sets.push_back({wanted.set});
  for (const api::Pod& pod : pods) {
    const std::string name = set_of(pod);
    if (name.empty()) continue;
    const auto set = std::ranges::find(sets, name, &PodSet::name);
    (set != sets.end() ? *set : sets.emplace_back(PodSet{name})).members.push_back({&pod});
  }
  for (PodSet& set : sets)
    std::ranges::sort(set.members, std::greater(),
                      [](const Member& member) { return std::tie(member.pod->meta.created, member.pod->meta.name); });
  return sets;
}

bool is_tracking_key(std::string_view key) {
  return text::starts_with_any(
             key, {api::keys::prefix, "kubectl.kubernetes.io/", "meta.helm.sh/", "helm.sh/", "argocd.argoproj.io/",
                   "kapp.k14s.io/", "config.k8s.io/", "applyset.kubernetes.io/", "objectset.rio.cattle.io/"}) ||
         text::contains(key, "fluxcd.io/") ||
         text::is_one_of(key, {"app.kubernetes.io/instance", api::keys::managed_by, "kubernetes.io/change-cause"});
}

}  // namespace sparkops::model
