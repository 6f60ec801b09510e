#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/api/type.hpp"
#include "sparkops/base/json.hpp"
#include "sparkops/base/time.hpp"

namespace sparkops::api {

struct Owner {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
};

/// One entry of managedFields.
struct Writer {
  std::string manager;
  Time time;
  bool wrote_spec = false;  // For a ConfigMap or a Secret, its data count as its spec.
  bool wrote_status = false;
  std::vector<std::string> labels;  // The keys that it set.
  std::vector<std::string> annotations;
  std::vector<std::string> data;  // Of a ConfigMap or a Secret.
};

struct Metadata {
  std::string name;
  std::string ns;
  std::string uid;  // Empty for an object that is not stored.
  std::string resource_version;
  std::int64_t generation = 0;
  Time created;
  bool deleting = false;
  std::optional<std::chrono::seconds> grace;  // The grace period of its deletion.
  StringMap labels;
  StringMap annotations;
  std::vector<Owner> owners;
  std::vector<Writer> writers;

  /// Empty when missing.
  [[nodiscard]] const std::string& label(const std::string& key) const;
  [[nodiscard]] const std::string& annotation(const std::string& key) const;
  /// When a field of the spec was last set. Removing one leaves no trace.
  [[nodiscard]] Time spec_written() const;
  [[nodiscard]] const Writer* writer(std::string_view manager) const;
  [[nodiscard]] bool owned_by(std::string_view owner_uid) const;
  [[nodiscard]] bool matches(const StringMap& selector) const;
};

/// The fields of a spec that one manager has set, in the form of fieldsV1.
struct SpecOwner {
  std::string manager;
  PackedJson fields;
};

struct Object {
  Type type;
  Metadata meta;
  Json body;  // The whole object, less managedFields.
  std::vector<SpecOwner> spec_owners;

  [[nodiscard]] Ref ref() const { return {type, meta.ns, meta.name}; }
};

Object parse_object(const Type& type, std::string_view text);
Object decode_object(const Type& type, const Json& body);

/// The start of a manifest: apiVersion, kind, name and namespace.
Json new_manifest(const Ref& ref);
Ref ref_of(const Type& type, const Json& manifest);
/// Makes `owner` the manifest's controller, unless the owner is not stored yet. The reference needs no right on
/// finalizers.
void set_owner(Json& manifest, const Type& owner_type, const Metadata& owner);

}  // namespace sparkops::api
