#include "support/objects.hpp"

#include <algorithm>
#include <cstdlib>

#include "sparkops/api/names.hpp"
#include "sparkops/base/crypto.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::testing {
namespace {

bool is_a(const Json& object, const api::Type& type) {
  return json::text(object, "kind") == type.kind && json::text(object, "apiVersion") == type.api_version();
}

Json as_stored(Json object) {
  Json& metadata = object["metadata"];
  metadata.emplace("namespace", "default");
  metadata.emplace("generation", 1);
  metadata.emplace("uid", "uid-" + json::text(object, "kind") + "-" + json::text(metadata, "name"));
  return object;
}

std::filesystem::path folder_from(const char* variable, const char* otherwise) {
  const char* folder = std::getenv(variable);
  return folder != nullptr ? folder : otherwise;
}

}  // namespace

Json yaml(std::string_view text) {
  return manifest::parse(text, "test").at(0).value;
}

Json load_value(const std::filesystem::path& path) {
  return yaml(system::read_file(path));
}

std::vector<Json> load_objects(const std::filesystem::path& path) {
  std::vector<Json> objects;
  for (auto& document : manifest::load(path.string())) objects.push_back(std::move(document.value));
  return objects;
}

std::filesystem::path captured_path(const std::string& example) {
  return folder_from("SPARKOPS_CAPTURED", "build/captured") / (example + ".json");
}

std::filesystem::path captured_from_apache() {
  return folder_from("SPARKOPS_SHARED", "../shared") / "captured/apache-1.0.0-connect.yaml";
}

bool running_in_ci() {
  return std::getenv("CI") != nullptr;
}

judge::Resource resource_of(const model::Kind& kind, const std::vector<Json>& objects, model::OperatorMode mode,
                            std::string_view name) {
  const auto resource = std::ranges::find_if(objects, [&](const Json& object) {
    return is_a(object, kind.info().type) && (name.empty() || json::text(object, "metadata.name") == name);
  });
  if (resource == objects.end()) throw std::invalid_argument("no such resource among the objects");

  model::Snapshot snapshot{.wanted = api::decode_object(kind.info().type, as_stored(*resource)), .mode = mode};
  snapshot.stored = snapshot.wanted;
  snapshot.now = now();

  auto related = std::make_shared<model::RelatedObjects>();
  std::vector<api::Type> types = route::observed_types();
  types.insert(types.end(), {api::types::service, api::types::config_map});
  for (const api::Type& type : types) {
    related->set_visibility(type, model::Visibility::Listed);
    for (const Json& object : objects) {
      if (is_a(object, type)) related->add(api::decode_object(type, as_stored(object)));
    }
  }
  snapshot.related = related;

  for (const Json& object : objects) {
    if (!is_a(object, api::types::pod)) continue;
    api::Pod pod = api::decode_pod(as_stored(object));
    if (pod.meta.label(kind.info().name_label) == snapshot.wanted.meta.name) snapshot.pods.push_back(std::move(pod));
  }
  return {&kind, std::move(snapshot)};
}

void patch_spec(judge::Resource& resource, const Json& patch) {
  api::Object& wanted = resource.snapshot.wanted;
  wanted.body["spec"].merge_patch(patch);
  wanted.body["metadata"]["generation"] = ++wanted.meta.generation;
  resource.snapshot.stored = wanted;
}

std::size_t restarts_after(judge::Resource resource, std::string_view patch) {
  patch_spec(resource, yaml(patch));
  return judge::reconcile(resource).plan.restarts();
}

judge::Resource started(judge::Resource resource) {
  judge::Resource empty = resource;
  empty.snapshot.pods.clear();
  const judge::Reconciliation reconciliation = judge::reconcile(empty);
  resource.snapshot.pods.clear();
  for (const judge::JudgedSet& set : reconciliation.sets) {
    const bool by_server = set.role == model::Role::Executor;
    for (Json pod : by_server ? std::vector(static_cast<std::size_t>(set.wanted_count()), set.wanted->pod)
                              : set.live->missing.build(1000)) {
      pod["metadata"].emplace("name", json::text(pod, "metadata.generateName") + crypto::random_hex(5));
      if (by_server) api::set_owner(pod, api::types::pod, resource.snapshot.pods.front().meta);
      pod["status"] = yaml("{phase: Running, conditions: [{type: Ready, status: 'True'}]}");
      api::Pod& made = resource.snapshot.pods.emplace_back(api::decode_pod(as_stored(std::move(pod))));
      made.meta.writers = {{.manager = "kubectl-sparkops", .wrote_spec = true}};
    }
  }
  return resource;
}

judge::Resource running_example(const model::Kind& kind, const std::string& name) {
  return started(resource_of(kind, load_objects("examples/" + name + ".yaml"), model::OperatorMode::Present));
}

void add_related(judge::Resource& resource, const api::Type& type, std::string_view object) {
  auto related = std::make_shared<model::RelatedObjects>(*resource.snapshot.related);
  related->add(api::decode_object(type, as_stored(yaml(object))));
  resource.snapshot.related = related;
}

void change_pod(api::Pod& pod, const std::function<void(Json&)>& change) {
  Json body = {{"spec", pod.spec.unpack()}};
  change(body);
  pod.spec = PackedJson::pack(body["spec"]);
}

void route_config(judge::Resource& resource, const std::string& endpoints) {
  const std::string text = Json{{"version", 1}, {"endpoints", yaml(endpoints)}}.dump();
  resource.snapshot.wanted.meta.annotations[api::keys::expose] =
      resource.snapshot.stored->meta.annotations[api::keys::expose] = text;
}

void set_defaults(judge::Resource& resource, const StringMap& values) {
  auto related = std::make_shared<model::RelatedObjects>(*resource.snapshot.related);
  for (const auto& [key, value] : values) related->defaults.cluster.values[key] = value;
  resource.snapshot.related = related;
}

}  // namespace sparkops::testing
