#pragma once

#include <map>
#include <mutex>
#include <set>

#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// Reads one namespace, or all of them, in a single round of concurrent requests.
class Survey {
 public:
  struct KindScope {
    const model::Kind* kind = nullptr;
    std::set<std::string> names;  // The names that are wanted. An empty name stands for all.
    std::string labels;

    /// Empty unless only one resource is wanted.
    [[nodiscard]] std::string only_name() const { return names.size() == 1 ? *names.begin() : ""; }
  };

  struct Found {
    KindScope scope;
    bool installed = true;
    std::optional<Error> unread;
    std::vector<api::Object> resources;
    std::vector<api::Pod> pods;
    bool pods_skipped = false;
  };

  /// An empty `ns` is every namespace.
  Survey(kube::Client& client, std::string ns, const std::vector<KindScope>& scopes);

  /// `known_pods` are used in place of a list, if there are any.
  void read_everything(const std::vector<api::Pod>* known_pods);
  void read_related_objects();

  [[nodiscard]] std::vector<Found>& found() { return found_; }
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
  void read_resources(Found& found);
  void read_pods(Found& found);
  void read_pods_everywhere(std::vector<Found*> kinds);
  void read_listing(Listing& listing);
  void note_missing_right(const std::optional<Error>& denial);

  kube::Client& client_;
  std::string ns_;
  std::vector<Found> found_;
  std::vector<Listing> listings_;
  Listing namespace_defaults_;
  model::Defaults defaults_;
  std::mutex mutex_;
  std::optional<Error> missing_right_;
  std::map<std::string, std::shared_ptr<const model::RelatedObjects>> related_objects_;
};

}  // namespace sparkops::cluster
