#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "sparkops/api/object.hpp"

namespace sparkops::api {

enum class PodPhase { Unknown, Pending, Running, Succeeded, Failed };
enum class ContainerPhase { Waiting, Running, Terminated };

struct ContainerStatus {
  std::string name;
  bool init = false;
  bool ready = false;
  int restarts = 0;
  ContainerPhase phase = ContainerPhase::Waiting;
  std::string reason;  // Why it waits or ended: "ImagePullBackOff", "OOMKilled".
  std::string message;
  std::optional<int> exit_code;  // Of this run if it ended, and otherwise of the one before.
  Time started;                  // When this run of the container began.
  std::string image_id;          // What its image was resolved to, once it was pulled.

  [[nodiscard]] bool has_run() const { return phase != ContainerPhase::Waiting || exit_code; }
};

struct Pod {
  Metadata meta;
  PackedJson spec;  // Without nodeName.
  std::string node;
  /// The "f:spec" field sets of managedFields, as an array: one for each writer of the spec, in their order.
  PackedJson spec_fields;

  PodPhase phase = PodPhase::Unknown;
  bool ready = false;
  Time ready_changed;  // When `ready` last changed. The epoch where the status does not say.
  std::string ip;
  std::string reason;  // Of the whole pod ("Evicted"), or of its not being scheduled ("Unschedulable").
  std::string message;
  std::vector<ContainerStatus> containers;

  [[nodiscard]] Ref ref() const { return {types::pod, meta.ns, meta.name}; }
  [[nodiscard]] bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
  /// Neither finished nor being deleted.
  [[nodiscard]] bool active() const { return !finished() && !meta.deleting; }
  /// The latest start of any container, or else its creation.
  [[nodiscard]] Time last_start() const;
  /// Whether a node keeps room for it.
  [[nodiscard]] bool takes_room() const { return !node.empty() && !finished(); }
  /// Who made it. Null where its managedFields were cleared.
  [[nodiscard]] const Writer* creator() const;
  /// The container of that name. Where an edit has renamed it, the first that the creator sent: a webhook may have put
  /// others in front.
  [[nodiscard]] Json container(std::string_view name) const;
};

/// A pod with its spec parsed once, since parsing is the slow part of any question about it.
struct UnpackedPod {
  explicit UnpackedPod(const Pod& packed) : pod(packed), spec(packed.spec.unpack()) {}
  /// As Pod::container.
  [[nodiscard]] const Json& container(std::string_view name) const;

  const Pod& pod;
  Json spec;
};

/// Decodes the pods of a list. Pods with the same spec share one copy of it.
class PodDecoder {
 public:
  Pod decode(std::string_view text);

 private:
  PackedJson shared(std::string text);

  std::unordered_map<std::string_view, std::shared_ptr<const std::string>> texts_;
};

Pod decode_pod(const Json& body);
std::string_view name_of(PodPhase phase);

}  // namespace sparkops::api
