#include "cluster/survey.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/config/defaults.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/route/route.hpp"

namespace sparkops::cluster {
namespace {

std::string members_selector(const Survey::KindScope& scope) {
  const std::string& label = scope.kind->info().name_label;
  const std::string name = scope.only_name();
  return name.empty() || name.size() > api::longest_label_value ? label : label + "=" + name;
}

/// RBAC answers 403 even for a type that does not exist. Discovery is open to every user, and tells the two apart.
bool is_group_served(kube::Client& client, const api::Type& type) {
  const auto group = kube::if_possible([&] { return client.get_path("/apis/" + type.api_version()); });
  return group.value || group.unread;
}

}  // namespace

Survey::Survey(kube::Client& client, std::string ns, const std::vector<KindScope>& scopes)
    : client_(client), ns_(std::move(ns)) {
  listings_.push_back({.query = {api::types::service, ns_}, .required = true});
  for (const KindScope& scope : scopes) {
    found_.push_back({scope});
    if (scope.kind->info().has_config_maps)
      listings_.push_back({.query = {api::types::config_map, ns_, members_selector(scope)}, .required = true});
    for (const api::Type& type : scope.kind->info().companions)
      listings_.push_back({.query = {type, ns_, members_selector(scope)}});
  }
  listings_.push_back({.query = {api::types::budget, ns_}});
  for (const api::Type& type : route::observed_types()) listings_.push_back({.query = {type, ns_}});
}

void Survey::note_missing_right(const std::optional<Error>& denial) {
  // The error is thrown later, and only if a resource is found. Keeping the greatest makes the message deterministic.
  const std::scoped_lock lock(mutex_);
  if (denial && (!missing_right_ || denial->cause() > missing_right_->cause())) missing_right_ = denial;
}

void Survey::read_listing(Listing& listing) {
  const auto list = [&] { return client_.list(listing.query); };
  auto objects = listing.required ? kube::if_allowed(list) : kube::if_possible(list);
  if (listing.required) note_missing_right(objects.unread);
  listing.unread = objects.unread;
  if (objects.unread) return;
  listing.visibility = objects.value ? model::Visibility::Listed : model::Visibility::NoSuchType;
  if (objects.value) listing.objects = std::move(*objects.value);
}

void Survey::read_resources(Found& found) {
  const KindScope& scope = found.scope;
  const api::Type& type = scope.kind->info().type;
  if (const std::string name = scope.only_name(); !name.empty()) {
    auto resource = kube::if_allowed([&] { return client_.get({type, ns_, name}); });
    found.unread = resource.unread;
    if (resource.value) found.resources.push_back(std::move(*resource.value));
  } else {
    // Most of a cluster's Deployments are none of ours, and are not kept in memory.
    const auto is_wanted = [&](const api::Object& one) {
      return scope.names.contains(one.meta.name) || scope.kind->recognises(one.body);
    };
    auto resources = kube::if_allowed([&] { return client_.list({type, ns_, scope.labels}, is_wanted); });
    found.unread = resources.unread;
    found.installed = resources.unread || resources.value;
    if (resources.value) found.resources = std::move(*resources.value);
  }
  if (found.unread && !is_group_served(client_, type)) {
    found.unread.reset();
    found.installed = false;
  }
}

void Survey::read_pods(Found& found) {
  auto pods = kube::if_allowed([&] { return client_.list_pods(ns_, members_selector(found.scope)); });
  note_missing_right(pods.unread);
  found.pods = std::move(pods.value);
}

void Survey::run(std::vector<std::function<void()>> tasks) {
  for (Listing& listing : listings_) {
    tasks.emplace_back([&] { read_listing(listing); });
  }
  tasks.emplace_back([&] { defaults_ = config::read_defaults(client_, ns_); });
  namespace_defaults_.query = {.type = api::types::config_map, .fields = "metadata.name=" + config::defaults_name};
  if (ns_.empty()) tasks.emplace_back([&] { read_listing(namespace_defaults_); });
  client_.runtime().run_together(tasks);
}

void Survey::read_related_objects() {
  run({});
}

/// A query by label scans every pod in the cluster. So it is skipped for a kind that has no resource, and several kinds
/// share one pass where they can.
void Survey::read_pods_everywhere(std::vector<Found*> kinds) {
  const auto for_each_kind = [&](const std::function<void(Found&)>& read) {
    std::vector<std::function<void()>> tasks;
    for (Found* found : kinds) tasks.emplace_back([&read, found] { read(*found); });
    client_.runtime().run_together(tasks);
  };
  for_each_kind([&](Found& found) {
    found.pods_skipped = !kube::if_possible([&] { return client_.has_any(found.scope.kind->info().type); }).value;
  });
  std::erase_if(kinds, [](const Found* found) { return found->pods_skipped; });
  std::vector<std::string> labels;
  for (const Found* found : kinds) labels.push_back(found->scope.kind->info().name_label);
  auto pods =
      kinds.size() > 1 ? kube::if_allowed([&] { return client_.list_pods_by_label(labels); }).value : std::nullopt;
  if (!pods) return for_each_kind([&](Found& found) { read_pods(found); });
  for (std::size_t index = 0; index < kinds.size(); ++index) kinds[index]->pods = std::move(pods->at(index));
}

void Survey::read_everything(const std::vector<api::Pod>* known_pods) {
  std::vector<std::function<void()>> tasks;
  std::vector<Found*> everywhere;
  for (Found& found : found_) {
    tasks.emplace_back([this, &found] { read_resources(found); });
    const std::string& name_label = found.scope.kind->info().name_label;
    if (name_label.empty()) continue;
    if (known_pods != nullptr) {
      std::ranges::copy_if(*known_pods, std::back_inserter(found.pods), [&](const api::Pod& pod) {
        return (ns_.empty() || pod.meta.ns == ns_) && pod.meta.labels.contains(name_label);
      });
    } else if (ns_.empty()) {
      everywhere.push_back(&found);
    } else {
      tasks.emplace_back([this, &found] { read_pods(found); });
    }
  }
  if (!everywhere.empty()) tasks.emplace_back([&] { read_pods_everywhere(everywhere); });
  run(std::move(tasks));
  for (Found& found : found_) {
    // The kind's first resource was created between the two reads.
    if (found.pods_skipped && !found.resources.empty()) read_pods(found);
  }
}

std::shared_ptr<const model::RelatedObjects> Survey::related_objects(const std::string& ns) {
  if (missing_right_) throw Error(*missing_right_);
  if (const auto known = related_objects_.find(ns); known != related_objects_.end()) return known->second;
  auto related = std::make_shared<model::RelatedObjects>();
  for (Listing& listing : listings_) {
    related->set_visibility(listing.query.type, listing.visibility);
    for (api::Object& object : listing.objects) {
      if (!listing.query.type.namespaced) related->add(object);
      if (object.meta.ns == ns) related->add(std::exchange(object, {}));
    }
  }
  related->defaults = defaults_;
  if (namespace_defaults_.unread) config::note_unread(*namespace_defaults_.unread, related->defaults.local);
  for (const api::Object& map : namespace_defaults_.objects) {
    if (map.meta.ns == ns && ns != config::cluster_defaults_namespace) config::add_defaults(map, related->defaults);
  }
  return related_objects_[ns] = std::move(related);
}

}  // namespace sparkops::cluster
