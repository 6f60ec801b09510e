#include "sparkops/cluster/members.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::cluster {
namespace {

/// The members of the stored spec, which the old pods come from, plus the children of the pending spec.
model::Members members_of(const judge::Resource& resource) {
  const model::Snapshot& snapshot = resource.snapshot;
  model::Members members = resource.kind->members_of(snapshot.stored ? *snapshot.stored : snapshot.wanted);
  if (snapshot.stored && !snapshot.pending_spec.is_null())
    std::ranges::move(resource.kind->members_of(snapshot.wanted).children, std::back_inserter(members.children));
  return members;
}

/// Merges the selectors that have the same single key, so that a thousand jobs do not take a thousand requests.
std::vector<std::string> merged(const std::set<StringMap>& selectors) {
  constexpr std::size_t most_values = 40;
  std::vector<std::string> queries;
  std::map<std::string, std::vector<std::string>> values_by_key;
  for (const StringMap& selector : selectors) {
    if (selector.size() == 1) values_by_key[selector.begin()->first].push_back(selector.begin()->second);
    if (selector.size() > 1) queries.push_back(api::label_selector(selector));
  }
  for (const auto& [key, values] : values_by_key)
    queries.push_back(values.size() > most_values ? key : fmt::format("{} in ({})", key, text::join(values, ",")));
  return queries;
}

void read_member_pods(kube::Client& client, std::span<judge::Resource> resources) {
  std::vector<std::vector<StringMap>> selectors;
  std::map<std::string, std::set<StringMap>> wanted;  // By namespace.
  for (const judge::Resource& resource : resources) {
    for (const StringMap& selector : selectors.emplace_back(members_of(resource).pod_selectors))
      wanted[resource.ref().ns].insert(selector);
  }
  std::mutex mutex;
  std::map<std::string, std::map<std::string, api::Pod>> found;  // By namespace and name.
  std::vector<std::function<void()>> reads;
  for (const auto& entry : wanted) {
    for (const std::string& labels : merged(entry.second)) {
      reads.emplace_back([&, ns = entry.first, labels] {
        const std::vector<api::Pod> pods = client.list_pods(ns, labels);
        const std::scoped_lock lock(mutex);
        for (const api::Pod& pod : pods) found[ns][pod.meta.name] = pod;
      });
    }
  }
  if (reads.empty()) return;
  client.runtime().run_together(reads);

  for (std::size_t index = 0; index < resources.size(); ++index) {
    if (selectors[index].empty()) continue;
    model::Snapshot& snapshot = resources[index].snapshot;
    for (const auto& entry : found[snapshot.wanted.meta.ns]) {
      const auto picks = [&](const StringMap& selector) { return entry.second.meta.matches(selector); };
      if (std::ranges::any_of(selectors[index], picks)) snapshot.pods.push_back(entry.second);
    }
    resources[index].kind->drop_strangers(snapshot.wanted, snapshot.pods);
  }
}

using Children = std::map<api::Ref, std::optional<api::Object>>;

/// Reads the named objects of one type and namespace. One that cannot be read is left out.
Children read_named(kube::Client& client, const api::Ref& collection, const std::set<std::string>& names) {
  constexpr std::size_t most_single_reads = 4;
  Children children;
  if (names.size() > most_single_reads) {
    if (auto all = kube::if_possible([&] { return client.list({collection.type, collection.ns}); }).value) {
      for (const std::string& name : names) children[{collection.type, collection.ns, name}];
      for (api::Object& object : *all) {
        if (const auto child = children.find(object.ref()); child != children.end()) child->second = std::move(object);
      }
      return children;
    }
  }
  for (const std::string& name : names) {
    const api::Ref ref{collection.type, collection.ns, name};
    if (auto child = kube::if_possible([&] { return client.get(ref); }); !child.unread)
      children[ref] = std::move(child.value);
  }
  return children;
}

}  // namespace

void read_children(kube::Client& client, std::span<judge::Resource> resources) {
  std::map<api::Ref, std::set<std::string>> wanted;
  for (const judge::Resource& resource : resources) {
    for (const api::Ref& child : members_of(resource).children) wanted[{child.type, child.ns, ""}].insert(child.name);
  }
  if (wanted.empty()) return;
  std::mutex mutex;
  Children found;
  std::vector<std::function<void()>> reads;
  for (const auto& entry : wanted) {
    reads.emplace_back([&] {
      Children some = read_named(client, entry.first, entry.second);
      const std::scoped_lock lock(mutex);
      found.merge(some);
    });
  }
  client.runtime().run_together(reads);
  for (judge::Resource& resource : resources) {
    resource.snapshot.children.clear();
    for (const api::Ref& child : members_of(resource).children) {
      if (const auto read = found.find(child); read != found.end()) resource.snapshot.children.insert(*read);
    }
  }
}

void read_members(kube::Client& client, std::span<judge::Resource> resources) {
  read_children(client, resources);
  read_member_pods(client, resources);
}

}  // namespace sparkops::cluster
