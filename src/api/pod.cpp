#include "sparkops/api/pod.hpp"

#include <array>

#include "api/metadata.hpp"
#include "sparkops/base/json_skim.hpp"

namespace sparkops::api {
namespace {

constexpr std::array<std::string_view, 5> phase_names{"Unknown", "Pending", "Running", "Succeeded", "Failed"};

ContainerStatus decode_container(const Json& status, bool init) {
  ContainerStatus container{.name = json::text(status, "name"),
                            .init = init,
                            .ready = json::boolean(status, "ready").value_or(false),
                            .restarts = static_cast<int>(json::integer(status, "restartCount").value_or(0)),
                            .image_id = json::text(status, "imageID")};
  const Json& ended = json::at(status, "state.terminated");
  if (json::at(status, "state.running").is_object()) container.phase = ContainerPhase::Running;
  if (ended.is_object()) container.phase = ContainerPhase::Terminated;
  container.started = parse_time(json::text(ended.is_object() ? ended : json::at(status, "state.running"), "startedAt"))
                          .value_or(Time());
  const Json& detail = ended.is_object() ? ended : json::at(status, "state.waiting");
  container.reason = json::text(detail, "reason");
  container.message = json::text(detail, "message");
  if (const auto code =
          json::integer(ended.is_object() ? ended : json::at(status, "lastState.terminated"), "exitCode")) {
    container.exit_code = static_cast<int>(*code);
  }
  return container;
}

void decode_status(const Json& status, Pod& pod) {
  const auto phase = std::ranges::find(phase_names, json::text(status, "phase"));
  if (phase != phase_names.end()) pod.phase = static_cast<PodPhase>(phase - phase_names.begin());
  pod.ip = json::text(status, "podIP");
  pod.reason = json::text(status, "reason");
  pod.message = json::text(status, "message");
  for (const Json& condition : json::list(status, "conditions")) {
    const std::string type = json::text(condition, "type");
    const bool holds = json::text(condition, "status") == "True";
    if (type == "Ready") {
      pod.ready = holds;
      pod.ready_changed = parse_time(json::text(condition, "lastTransitionTime")).value_or(Time());
    }
    if (type == "PodScheduled" && !holds && pod.reason.empty()) {
      pod.reason = json::text(condition, "reason");
      pod.message = json::text(condition, "message");
    }
  }
  for (const Json& item : json::list(status, "initContainerStatuses"))
    pod.containers.push_back(decode_container(item, true));
  for (const Json& item : json::list(status, "containerStatuses"))
    pod.containers.push_back(decode_container(item, false));
}

/// Without the node and the random name of the token's volume, the replicas of a group have the same text.
std::string comparable_spec(std::string_view spec, std::string& node) {
  constexpr std::string_view token_volume = "\"name\":\"kube-api-access-";
  constexpr std::size_t random_letters = 5;
  std::string text = "{";
  text.reserve(spec.size());
  json::skim_object(spec, [&](std::string_view key, std::string_view value) {
    if (key == "nodeName") node = json::text(json::parse_or_null(value));
    if (key != "nodeName") text.append(text.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
  });
  for (std::size_t at = text.find(token_volume); at != std::string::npos; at = text.find(token_volume, at)) {
    at += token_volume.size();
    if (text.find('"', at) == at + random_letters) text.erase(at, random_letters);
  }
  return text += '}';
}

}  // namespace

PackedJson PodDecoder::shared(std::string text) {
  auto found = texts_.find(text);
  if (found == texts_.end()) {
    auto kept = std::make_shared<const std::string>(std::move(text));
    found = texts_.emplace(*kept, kept).first;
  }
  return PackedJson(found->second);
}

Pod PodDecoder::decode(std::string_view text) {
  Pod pod;
  json::skim_object(text, [&](std::string_view key, std::string_view value) {
    if (key == "spec") pod.spec = shared(comparable_spec(value, pod.node));
    if (key == "status") decode_status(json::parse_or_null(value), pod);
    if (key != "metadata") return;
    DecodedMetadata decoded = decode_metadata(value);
    pod.meta = std::move(decoded.meta);
    std::string sets = "[";
    for (const std::string_view fields : decoded.spec_fields) sets.append(sets.size() > 1 ? "," : "").append(fields);
    pod.spec_fields = shared(sets + "]");
  });
  return pod;
}

Time Pod::last_start() const {
  Time latest = meta.created;
  for (const ContainerStatus& status : containers) latest = std::max(latest, status.started);
  return latest;
}

const Writer* Pod::creator() const {
  std::vector<const Writer*> writers;
  for (const Writer& writer : meta.writers) {
    if (writer.wrote_spec) writers.push_back(&writer);
  }
  if (writers.size() <= 1) return writers.empty() ? nullptr : writers.front();
  // managedFields is sorted by last write, so the creator is found by a field that only it can own: a container's name.
  const Json sets = spec_fields.unpack();
  for (std::size_t index = 0; index < std::min(sets.size(), writers.size()); ++index) {
    for (const auto& [key, container] : json::fields(sets[index], "f:containers")) {
      if (container.contains("f:name")) return writers[index];
    }
  }
  return writers.front();
}

Json Pod::container(std::string_view name) const {
  return UnpackedPod(*this).container(name);
}

const Json& UnpackedPod::container(std::string_view name) const {
  const Json& named = json::named(json::member(spec, "containers"), name);
  const Json::array_t& containers = json::list(spec, "containers");
  if (!named.is_null() || containers.empty()) return named;
  const Json sets = pod.spec_fields.unpack();
  for (const Json& container : containers) {
    const std::string key = "k:" + json::dump({{"name", json::text(container, "name")}});
    for (const Json& fields : sets) {
      if (json::member(fields, "f:containers").contains(key)) return container;
    }
  }
  return containers.front();
}

Pod decode_pod(const Json& body) {
  return PodDecoder().decode(json::dump(body));
}

std::string_view name_of(PodPhase phase) {
  return phase_names.at(static_cast<std::size_t>(phase));
}

}  // namespace sparkops::api
