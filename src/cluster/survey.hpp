#pragma once

#include <map>
#include <mutex>

#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// Reads one namespace, or all of them, in a single round of concurrent requests.
class Survey {
 public:
  struct KindScope {
    const model::Kind* kind = nullptr;
    std::string name;  // Where only one resource is wanted.
    std::string labels;
    bool is_optional = false;  // Nobody asked for it, so no failure to read it is an error.
  };

  struct Found {
    bool installed = true;
    std::optional<Error> unread;
    std::vector<api::Object> resources;
    std::vector<api::Pod> pods;
    bool pods_skipped = false;
  };

  /// An empty `ns` is every namespace.
  Survey(kube::Client& client, std::string ns, std::vector<KindScope> scopes);

  void read_everything();
  void read_related_objects();

  [[nodiscard]] Found& found(std::size_t scope) { return found_.at(scope); }
  [[nodiscard]] const model::Defaults& defaults() const { return defaults_; }
  /// Throws if something that every resource needs could not be read.
  std::shared_ptr<const model::RelatedObjects> related_objects(const std::string& ns);

 private:
  struct Listing {
    kube::Query query;
    bool required = false;
    model::Visibility visibility = model::Visibility::Unread;
    std::optional<Error> unread;
    std::vector<api::Object> objects;
  };

  void run(std::vector<std::function<void()>> tasks);
  void read_resources(const KindScope& scope, Found& found);
  void read_pods(const KindScope& scope, Found& found);
  [[nodiscard]] bool has_none_anywhere(const KindScope& scope) const;
  void read_listing(Listing& listing);
  void note_missing_right(const std::optional<Error>& denial);

  kube::Client& client_;
  std::string ns_;
  std::vector<KindScope> scopes_;
  std::vector<Found> found_;
  std::vector<Listing> listings_;
  Listing namespace_defaults_;
  model::Defaults defaults_;
  std::mutex mutex_;
  std::optional<Error> missing_right_;
  std::map<std::string, std::shared_ptr<const model::RelatedObjects>> related_objects_;
};

}  // namespace sparkops::cluster
