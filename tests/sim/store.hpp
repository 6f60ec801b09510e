#pragma once

#include "sim/timeline.hpp"
#include "sparkops/base/json.hpp"

namespace sparkops::sim {

/// One version of an object. It never changes.
struct Version {
  std::string plural;
  std::string name;
  std::string uid;
  StringMap labels;
  bool is_deleting = false;
  Json body;
  std::shared_ptr<const Json> managed_fields;
  std::string text;  // The body with its managedFields, as the API server sends it.

  [[nodiscard]] std::string label(const std::string& key) const {
    return labels.contains(key) ? labels.at(key) : std::string();
  }
};
using Object = std::shared_ptr<const Version>;

struct Change {
  Time time;
  Object before;  // Null for a new object.
  Object after;   // Null for an object that is gone.

  [[nodiscard]] const Object& object() const { return after ? after : before; }
};

/// What the cluster holds at one moment. Cheap to copy.
struct Contents {
  std::map<std::pair<std::string, std::string>, Object> objects;  // By plural and name.
  std::size_t version = 0;

  /// Null where there is none.
  [[nodiscard]] Object get(std::string_view plural, const std::string& name) const;
  [[nodiscard]] std::vector<Object> list(std::string_view plural) const;
};

/// The cluster's etcd.
class Store {
 public:
  Store(Timeline& timeline, Contents contents)
      : timeline_(timeline), contents_(std::move(contents)), first_version_(contents_.version) {}

  [[nodiscard]] const Contents& now() const { return contents_; }
  [[nodiscard]] Contents as_of(Time time) const;
  /// What that object has become. Null when it is gone, or a namesake has its place.
  [[nodiscard]] Object latest(const Object& object) const;
  /// The change that led on from that resourceVersion, or null.
  [[nodiscard]] const Change* change_after(std::size_t version) const;
  void subscribe(std::function<void(const Change&)> listener) { listeners_.push_back(std::move(listener)); }

  /// Creates or updates, and fills in what the API server would. An empty manager is left out of managedFields.
  Object write(const std::string& plural, Json body, const std::string& manager);
  /// A JSON merge patch, unless the object is gone.
  void patch(const Object& object, const Json& patch, const std::string& manager);
  /// Deletes an object. A pod that has a node is only marked, for its kubelet to remove.
  void remove(const Object& object, std::optional<std::int64_t> grace_seconds = {});
  void erase(const Object& object);

 private:
  void commit(const Change& change);

  Timeline& timeline_;
  Contents contents_;
  std::size_t first_version_;
  std::vector<Change> changes_;
  std::vector<std::function<void(const Change&)>> listeners_;
};

}  // namespace sparkops::sim
