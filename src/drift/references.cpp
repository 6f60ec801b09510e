#include "sparkops/drift/references.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::drift {
namespace {

struct Read {
  api::Ref object;
  std::string key;  // Empty for all.
};

/// What a container takes in when it starts.
struct Start {
  std::string image;
  std::vector<Read> reads;
};
using Starts = std::map<std::string, Start>;  // By container.

void add_read(const api::Type& type, const std::string& ns, const Json& source, std::vector<Read>& reads) {
  const std::string name = json::text(source, source.contains("secretName") ? "secretName" : "name");
  if (!name.empty()) reads.push_back({{type, ns, name}, json::text(source, "key")});
}

using Children = decltype(model::Snapshot::children);

/// A ConfigMap among the resource's children holds the server's settings, which it reads once however they are mounted.
std::vector<Read> reads_of(const Json& container, bool runs_once, const Json& volumes, const std::string& ns,
                           const Children& children = {}) {
  std::vector<Read> reads;
  const auto add = [&](const Json& parent, const char* secret, const char* config_map) {
    add_read(api::types::secret, ns, json::at(parent, secret), reads);
    add_read(api::types::config_map, ns, json::at(parent, config_map), reads);
  };
  for (const Json& variable : json::list(container, "env"))
    add(variable, "valueFrom.secretKeyRef", "valueFrom.configMapKeyRef");
  for (const Json& source : json::list(container, "envFrom")) add(source, "secretRef", "configMapRef");
  for (const Json& mount : json::list(container, "volumeMounts")) {
    const std::string name = json::text(mount, "name");
    const bool is_copied = runs_once || mount.contains("subPath") || mount.contains("subPathExpr");
    const Json& volume = json::named(volumes, name);
    const bool has_settings = children.contains({api::types::config_map, ns, json::text(volume, "configMap.name")});
    if ((!is_copied && !has_settings) || name.starts_with("kube-api-access-")) continue;
    add(volume, "secret", "configMap");
    for (const Json& source : json::list(volume, "projected.sources")) add(source, "secret", "configMap");
  }
  return reads;
}

std::set<api::Ref> objects_of(const Json& container, const Json& volumes, const std::string& ns) {
  std::set<api::Ref> objects;
  for (const Read& read : reads_of(container, true, volumes, ns)) objects.insert(read.object);
  return objects;
}

Starts starts_of(const api::Pod& pod, const Children& children = {}) {
  const Json spec = pod.spec.unpack();
  Starts starts;
  std::set<api::Ref> read_by_main;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Json& container : json::list(spec, list)) {
      const bool runs_once = list[0] == 'i' && !container.contains("restartPolicy");
      std::vector<Read> reads = reads_of(container, runs_once, json::member(spec, "volumes"), pod.meta.ns, children);
      // An operator may copy the main container's references to an init container. The main one may have restarted and
      // read them since, so only it counts.
      if (runs_once) std::erase_if(reads, [&](const Read& read) { return read_by_main.contains(read.object); });
      if (!runs_once) read_by_main.merge(objects_of(container, json::member(spec, "volumes"), pod.meta.ns));
      starts[json::text(container, "name")] = {json::text(container, "image"), std::move(reads)};
    }
  }
  return starts;
}

/// Visits each container that has started, of each active pod.
template <typename Visit>
void for_each_start(const model::Snapshot& snapshot, const Visit& visit) {
  std::map<const char*, Starts> by_spec;
  for (const api::Pod& pod : snapshot.pods) {
    for (const api::ContainerStatus& status : pod.containers) {
      if (!pod.active() || status.started == Time()) continue;
      const auto [starts, is_new] = by_spec.try_emplace(pod.spec.text().data());
      if (is_new) starts->second = starts_of(pod, snapshot.children);
      visit(pod, status, starts->second[status.name]);
    }
  }
}

Time last_written(const api::Metadata& object, const std::string& key) {
  Time latest = object.created;
  for (const api::Writer& writer : object.writers) {
    if (key.empty() ? !writer.data.empty() : std::ranges::count(writer.data, key) > 0)
      latest = std::max(latest, writer.time);
  }
  return latest;
}

}  // namespace

std::string Outdated::str() const {
  const std::string who = pods.size() == 1 ? pods.front()->ref().brief() : text::count(pods.size(), "pod");
  if (kind == Kind::Unread)
    return fmt::format("{} cannot be read, so it is unknown whether {} missed a change", name, who);
  if (kind == Kind::Rewritten) return fmt::format("{} was written at {}, after {} had read it", name, has, who);
  return fmt::format("{} is {} in {}, and {} in the newest", name, had, who, has);
}

model::Change Outdated::change() const {
  if (kind == Kind::Unread) return {name, "as it was at the start", "unread", "it cannot be read"};
  if (kind == Kind::OtherDigest) return {name, had, has, "the newest pod of that image runs the other digest"};
  return {name, "as it was at the start", "written at " + has,
          "its managedFields have a write after the container started"};
}

std::set<api::Ref> start_time_references(const model::Snapshot& snapshot) {
  std::set<api::Ref> references;
  for_each_start(snapshot, [&](const api::Pod&, const api::ContainerStatus&, const Start& start) {
    for (const Read& read : start.reads) {
      // The resource's own ConfigMaps are left out, since the kind compares their content.
      const api::Object* listed = snapshot.related->find(read.object.type, read.object.name);
      if (listed == nullptr || listed->meta.owners.empty()) references.insert(read.object);
    }
  });
  return references;
}

std::vector<Outdated> find_outdated(const model::Snapshot& snapshot) {
  std::map<std::string, const api::ContainerStatus*> newest;  // By image.
  std::map<std::string, Time> made;
  for_each_start(snapshot, [&](const api::Pod& pod, const api::ContainerStatus& status, const Start& start) {
    // The pod's age counts and not the container's, since a restart may use the node's old copy of the image.
    if (status.image_id.empty() || (newest.contains(start.image) && made[start.image] >= pod.meta.created)) return;
    newest[start.image] = &status;
    made[start.image] = pod.meta.created;
  });

  std::map<std::tuple<std::string, std::string, std::string>, Outdated> found;
  for_each_start(snapshot, [&](const api::Pod& pod, const api::ContainerStatus& status, const Start& start) {
    const auto add = [&](const Outdated& one) {
      std::vector<const api::Pod*>& pods = found.try_emplace({one.name, one.had, one.has}, one).first->second.pods;
      if (pods.empty() || pods.back() != &pod) pods.push_back(&pod);
    };
    if (const auto latest = newest.find(start.image);
        latest != newest.end() && model::are_other_builds(status.image_id, latest->second->image_id)) {
      add({Outdated::Kind::OtherDigest, start.image, model::short_image_id(status.image_id),
           model::short_image_id(latest->second->image_id)});
    }
    for (const Read& read : start.reads) {
      const auto looked_up = snapshot.references.find(read.object);
      const api::Object* child = snapshot.child(read.object.type, read.object.name);
      if (child == nullptr && looked_up == snapshot.references.end()) continue;
      if (child == nullptr && !looked_up->second) {
        add({Outdated::Kind::Unread, read.object.brief()});
      } else if (const Time written = last_written(child != nullptr ? child->meta : *looked_up->second, read.key);
                 written > status.started) {
        add({Outdated::Kind::Rewritten, read.object.brief(), "", format_time(written)});
      }
    }
  });
  std::vector<Outdated> all;
  for (auto& [key, one] : found) all.push_back(std::move(one));
  return all;
}

StringMap digests_of(const api::Pod& pod) {
  StringMap digests;
  Starts starts = starts_of(pod);
  for (const api::ContainerStatus& status : pod.containers) {
    if (!status.image_id.empty()) digests[starts[status.name].image] = status.image_id;
  }
  return digests;
}

}  // namespace sparkops::drift
