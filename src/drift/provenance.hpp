#pragma once

#include <string>

#include "sparkops/api/pod.hpp"

namespace sparkops::drift {

/// Who wrote each field of a pod's spec. The API server records the fields of a request before admission runs, and
/// not their values. So it tells what a webhook added, and cannot tell what a webhook changed.
class Provenance {
 public:
  /// One place in the spec, under the keys of meaning_of.
  class Place {
   public:
    [[nodiscard]] Place at(const std::string& key) const;
    [[nodiscard]] bool was_sent() const { return !creator_.fields->is_null(); }
    /// It lies inside a value that is recorded only as a whole.
    [[nodiscard]] bool is_inside_a_value() const { return creator_.is_inside; }
    /// Someone wrote it after the pod was made: a resize, a queue, or a person.
    [[nodiscard]] bool was_written_later() const { return later_.fields->is_object() && later_.fields->empty(); }

   private:
    friend class Provenance;
    struct Cursor {
      const Json* fields;
      bool is_whole = false;
      bool is_inside = false;

      [[nodiscard]] Cursor at(const std::string& key) const;
    };
    Place(Cursor creator, Cursor later) : creator_(creator), later_(later) {}

    Cursor creator_;
    Cursor later_;
  };

  /// All pods that one operator makes of similar specs have the same field sets, so the latest are remembered.
  static std::shared_ptr<const Provenance> of(const api::Pod& pod);
  explicit Provenance(const api::Pod& pod);

  /// False where the pod's managedFields were cleared.
  [[nodiscard]] bool is_known() const { return creator_.contains("containers"); }
  [[nodiscard]] Place top() const { return {{&creator_}, {&later_}}; }

 private:
  Json creator_;
  Json later_;
};

}  // namespace sparkops::drift
