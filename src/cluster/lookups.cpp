#include "cluster/lookups.hpp"

#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::cluster {

model::RelatedObjects Lookups::read(const api::Ref& asked) const {
  model::RelatedObjects found;
  if (!asked.name.empty()) {
    if (auto object = kube::if_allowed([&] { return client_.get(asked); }).value) found.add(std::move(*object));
    return found;
  }
  auto objects = kube::if_possible([&] { return client_.list({asked.type, asked.ns}); });
  if (objects.value) {
    found.set_visibility(asked.type, model::Visibility::Listed);
    for (api::Object& object : *objects.value) found.add(std::move(object));
    return found;
  }
  // RBAC answers 403 even for a type that does not exist. Discovery is open to every user, and tells the two apart.
  const auto is_missing = [&] { return !client_.get_path("/apis/" + asked.type.api_version()); };
  if (!objects.unread || kube::if_possible(is_missing).value)
    found.set_visibility(asked.type, model::Visibility::NoSuchType);
  return found;
}

void Lookups::fill(model::Snapshot& snapshot) {
  std::set<api::Ref> wanted = route::wanted_lookups(snapshot);
  for (const auto& [asked, earlier] : snapshot.lookups) wanted.insert(asked);
  for (; !wanted.empty(); wanted = route::wanted_lookups(snapshot)) {
    std::vector<std::function<void()>> reads;
    for (const api::Ref& asked : wanted) {
      if (auto& answer = known_[asked]; answer == nullptr)
        reads.emplace_back([this, &asked, &answer] { answer = std::make_shared<model::RelatedObjects>(read(asked)); });
    }
    client_.runtime().run_together(reads);
    for (const api::Ref& asked : wanted) snapshot.lookups[asked] = known_.at(asked);
  }
}

}  // namespace sparkops::cluster
