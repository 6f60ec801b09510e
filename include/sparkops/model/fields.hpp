#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/base/json.hpp"
#include "sparkops/base/quantity.hpp"

namespace sparkops::model {

struct UnknownField {
  std::string path;                    // "spec.server.memroy"
  std::optional<std::string> nearest;  // "memory"
};

/// A value that breaks a rule. That is an error in a spec which we store or build from, and a warning in one that runs.
struct SpecFault {
  std::string cause;  // Starts with the field's path.
  std::string hint;
  bool runs_anyway = false;  // Only a validating webhook rejects it. The operator still makes the pods.
};

struct FieldReport {
  std::vector<UnknownField> unknown;
  std::vector<SpecFault> faults;
};

/// Reads one object of a spec. A value of the wrong type throws Fault::Input, with a cause that starts with its path.
class Fields {
 public:
  /// The names of an object's fields, separated by spaces. Any other is noted as unknown. Empty allows all.
  using Known = std::string_view;

  Fields(const Json& value, std::string path, Known known, FieldReport& report);

  [[nodiscard]] bool present() const { return value_->is_object(); }
  [[nodiscard]] const Json& raw() const { return *value_; }
  [[nodiscard]] const Json& raw(std::string_view key) const { return json::member(*value_, key); }
  [[nodiscard]] bool has(std::string_view key) const { return !raw(key).is_null(); }

  [[nodiscard]] std::string text(std::string_view key) const;
  /// One of `choices`, or empty when missing.
  [[nodiscard]] std::string choice(std::string_view key, const std::vector<std::string>& choices) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key, std::int64_t least = 0) const;
  [[nodiscard]] std::optional<int> count(std::string_view key, int least = 0) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  [[nodiscard]] std::optional<Quantity> quantity(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> strings(std::string_view key) const;
  [[nodiscard]] StringMap string_map(std::string_view key) const;
  [[nodiscard]] Fields object(std::string_view key, Known known) const;
  [[nodiscard]] std::vector<Fields> objects(std::string_view key, Known known) const;

  [[noreturn]] void fail(std::string_view key, const std::string& cause, const std::string& hint = {}) const;
  /// These note a SpecFault: one that the operator would fail at, and one that only its webhook denies.
  void reject(std::string_view key, const std::string& cause, const std::string& hint = {}) const;
  void deny(std::string_view key, const std::string& cause, const std::string& hint = {}) const;
  [[nodiscard]] std::string path(std::string_view key) const {
    return key.empty() ? path_ : json::child_path(path_, key);
  }

 private:
  const Json* value_;
  std::string path_;
  FieldReport* report_;
};

struct Note;

/// The pod template at `key`, or null. Security settings that belong to a container are dropped with a warning.
Json read_pod_template(const Fields& parent, std::string_view key, std::vector<Note>& notes);

struct TlsEntry;

/// A list of IngressTLS.
std::vector<TlsEntry> read_tls(const Fields& parent, std::string_view key);
/// An IngressSpec, or null.
Json read_ingress_spec(const Fields& parent, std::string_view key);

}  // namespace sparkops::model
