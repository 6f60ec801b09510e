#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sparkops/model/kind.hpp"

/// Pieces that every kind builds the same way.
namespace sparkops::model {

/// A CRD with a status subresource that preserves unknown fields.
Json minimal_crd(const KindInfo& info);

/// A pod manifest with the template's labels, annotations and spec. A name that ends in a dash is a generateName.
Json pod_from_template(const Json& pod_template, const std::string& ns, const std::string& name);
/// The container of that name, or else the first, or else a new one.
Json& main_container(Json& pod, const std::string& name);
const Json& main_container(const Json& pod, const std::string& name);
/// These add a variable unless the container has one of that name.
void add_env(Json& container, const std::string& name, const std::string& value);
void add_field_env(Json& container, const std::string& name, const std::string& field_path);
void add_secret_env(Json& container, const std::string& name, const std::string& secret, const std::string& key);
void remove_named(Json& parent, const char* list, std::string_view name);
void add_volume(Json& pod, Json& container, Json volume, const std::string& mount_path);
/// A login whose token comes from that variable of the container, or none.
Login token_login_from(const Json& container, std::string_view variable);
/// Whether the user chose how the pod stops: a grace period, or a preStop hook.
bool controls_its_shutdown(const Json& pod_template);

/// A pod that runs `command` in `image`, where the set's real pods would be scheduled, with no volume, GPU or token.
ImageTrial image_trial(const PodTemplate& pods, const std::string& image, const std::vector<std::string>& command);

/// Sets a condition in `status`, keeping the time from `previous` unless it flipped.
void set_condition(Json& status, const Json& previous, const std::string& type, bool holds, const std::string& reason,
                   Time now);
/// `status` with a new lastUpdateTime, or null when nothing else differs from `previous`.
Json status_if_changed(Json status, const Json& previous, Time now);

/// Plans to create or update an object that an operator would make, where there is no operator. One that an operator
/// made is left alone.
void ensure_object(const Snapshot& snapshot, const Manifest& wanted, const std::string& name_label,
                   Assessment& assessment);
/// Why we do not build pods from a spec with fields that we do not know.
std::optional<Refusal> refuse_unknown(const std::vector<UnknownField>& fields, const std::string& operator_name);

/// Major, minor and patch, from "4.1.2" or "2.54.0-py311". Empty when the text does not start with the first two.
std::optional<std::array<int, 3>> parse_version(std::string_view text);
std::string format_version(std::array<int, 3> version);

/// A set for each template, with the pods that `set_of` puts there, newest first, and after them any other set that it
/// names. It gives no name for a pod that is in none.
std::vector<PodSet> sets_of(const Desired& desired, const std::vector<api::Pod>& pods,
                            const std::function<std::string(const api::Pod&)>& set_of);

/// What an operator that reads both through its Go types sees of an edit. See spelling.hpp.
std::vector<Change> edits_between(const Json& before, const Json& after, const std::string& path);
/// The edits from the stored spec to the pending one. None for a new resource.
std::vector<Change> pending_edits(const Snapshot& snapshot);
/// Whether a Change's field is the one at `path`, or within it.
bool is_within(std::string_view field, std::string_view path);
/// "spec.image, spec.driver.cores and 2 more"
std::string fields_of(const std::vector<Change>& changes);

/// Whether a label or an annotation is ours, or is how kubectl, Helm, Argo CD or Flux track an object. Never copied.
bool is_tracking_key(std::string_view key);

}  // namespace sparkops::model
