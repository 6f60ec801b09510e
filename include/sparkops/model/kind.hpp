#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/api/names.hpp"
#include "sparkops/model/workload.hpp"

namespace sparkops::model {

/// Why a pod restarts, for a difference in a field that only one kind has.
struct FieldReason {
  std::string field;   // The start of a Change's field: "sparkConf".
  std::string reason;  // "the settings changed"
};

/// The field of a spec that stops all of its pods.
struct SuspendField {
  std::string path;  // Dotted, from the spec.
  Json value;
  bool leaves_waiting_pod = false;  // An operator still makes a server pod, which waits on no node.
  std::string autoscalers_flag;     // A second field, by which the kind's own autoscaler suspends it.

  [[nodiscard]] bool is_set_in(const Json& spec) const { return json::at(spec, path) == value; }
  [[nodiscard]] Json set_in(Json spec) const;
  /// Gives the field its value from `before`. With none it goes, and so do the maps that were made only to hold it.
  [[nodiscard]] Json lifted_from(Json spec, const Json& before) const;
};

struct KindInfo {
  api::Type type;
  std::vector<std::string> short_names;
  /// Anyone's workload may be of this type, so one is written to only where it is named, in a file, or marked as ours.
  bool needs_mark = false;
  std::string operator_name;     // "KubeRay"
  std::string rejection_reason;  // The prefix of the Event reason with which the operator rejects a spec.
  std::string name_label;        // On its pods and ConfigMaps, if any is; the value is the resource's name.
  /// The prefixes of the labels by which the operator, Spark or Ray recognise the workload's pods. A trial pod has
  /// none.
  std::vector<std::string> own_label_prefixes;
  bool has_config_maps = false;
  bool is_queued_whole = false;       // Kueue suspends the resource until it has room. Otherwise it holds single pods.
  std::vector<api::Type> companions;  // Other objects with that label, which are read where we may.
  std::vector<api::Type> holders;     // What Kind::holder_of may name.
  std::vector<api::Type> children;    // What Kind::members_of may name.
  std::vector<api::Type> held;        // What a rollout may hold; see Holding.
  bool expires = false;               // With no operator, we delete one whose time to live is over.
  std::optional<SuspendField> suspend_field;  // Empty for a kind that we do not suspend.
  std::vector<EndpointName> endpoints;
  std::vector<std::string> ingress_fields;  // Dotted paths into the spec, where it can declare a route.
  std::vector<FieldReason> field_reasons;
  /// The names of the variables, labels and ports that the token login adds to a pod.
  std::vector<std::string> login_names;
};

/// What belongs to a resource, and has no label with its name.
struct Members {
  std::vector<StringMap> pod_selectors;
  std::vector<api::Ref> children;
  Json own_pods;  // A label selector that picks nobody else's pods. Null where there is none.
};

/// A file's resource, made ready to store.
struct Import {
  /// The file's spec, with what others own (replica counts, suspend) kept from the
  /// stored one, unless the file sets it.
  Json spec;
  /// Dotted paths into the spec, for fields that the CRD would drop or the operator misread. They are kept in an
  /// annotation, and laid over the spec again when it is read.
  std::vector<std::string> set_aside;
};

/// Whether the installed CRD keeps the field at a dotted path from the top of the resource.
using CrdKeeps = std::function<bool(const std::string& path)>;

/// A kind of workload. Nothing outside its folder branches on it.
class Kind {
 public:
  virtual ~Kind() = default;

  [[nodiscard]] virtual const KindInfo& info() const = 0;
  /// Whether an object of the type is ours to show without being named.
  [[nodiscard]] virtual bool recognises(const Json& /*object*/) const { return true; }
  [[nodiscard]] virtual Members members_of(const api::Object& /*resource*/) const { return {}; }
  /// Drops the pods that its selectors picked, and that are someone else's.
  virtual void drop_strangers(const api::Object& /*resource*/, std::vector<api::Pod>& /*pods*/) const {}

  /// Decodes and validates. The snapshot must outlive the result. Throws Fault::Input, with a cause that starts
  /// with the field's path and a colon.
  [[nodiscard]] virtual std::unique_ptr<Workload> load(const Snapshot& snapshot) const = 0;
  /// `stored_spec` is null for a new resource.
  [[nodiscard]] virtual Import import_spec(const Json& file_spec, const Json& /*stored_spec*/,
                                           const CrdKeeps& /*keeps*/) const {
    return {.spec = file_spec};
  }
  /// The spec as the history keeps it: without what others own, which an undo must not put back.
  [[nodiscard]] virtual Json revision_of(Json spec) const { return spec; }
  /// The owner that outlives the resource, and so holds its route config and owns its routes.
  [[nodiscard]] virtual std::optional<api::Ref> holder_of(const api::Object& /*resource*/) const {
    return std::nullopt;
  }
  /// For `setup crds`: a small CRD that preserves unknown fields. Null for a kind that only its controller can run.
  [[nodiscard]] virtual Json own_crd() const { return {}; }
  /// For `setup crds`: RFC 6902 operations that add our fields to the installed CRD. Empty when it needs none.
  [[nodiscard]] virtual Json extend_crd(const Json& /*installed*/) const { return Json::array(); }
};

using Kinds = std::vector<const Kind*>;

inline bool is_marked_as_ours(const Json& object) {
  return json::member(json::at(object, "metadata.labels"), api::keys::managed) == "true";
}

}  // namespace sparkops::model
