#pragma once

#include "sparkops/cluster/observe.hpp"
#include "sparkops/watch/informer.hpp"

namespace sparkops::watch {

/// Keeps a stored resource up to date through watches on the resource and its pods.
class ResourceWatcher {
 public:
  ResourceWatcher(const cluster::Session& session, const judge::Resource& resource,
                  std::optional<model::OperatorMode> mode);

  /// Throws Fault::NotFound once the resource is deleted.
  [[nodiscard]] judge::Resource current();
  bool wait(Duration patience) { return informer_.wait(patience); }
  [[nodiscard]] bool has_news() const { return informer_.has_news(); }
  bool take_news() { return informer_.take_news(); }
  /// Services, ConfigMaps and routes are not watched. They are read again on request.
  void refresh_related_objects();
  [[nodiscard]] const judge::Resource& last() const { return resource_; }
  void set_mode(std::optional<model::OperatorMode> mode) { mode_ = mode; }

 private:
  void follow_members();

  cluster::Session session_;
  judge::Resource resource_;
  std::optional<model::OperatorMode> mode_;
  std::string children_of_;  // The resourceVersion at which the children were last read.
  Time children_read_;       // When the children were last read.
  Informer informer_;
};

/// Gives an operator a few seconds to notice a new resource, and returns the resource as it is then.
judge::Resource await_operator(const cluster::Session& session, judge::Resource resource,
                               std::optional<model::OperatorMode> mode);

}  // namespace sparkops::watch
