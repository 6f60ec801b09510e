#pragma once

#include "sparkops/cluster/mirror.hpp"
#include "sparkops/cluster/observe.hpp"

namespace sparkops::cluster {

/// Keeps a stored subject up to date through watches on the resource and its pods.
class Tracker {
 public:
  Tracker(const Session& session, const judge::Subject& subject, std::optional<model::OperatorMode> mode);

  /// Throws Fault::NotFound once the resource is deleted.
  [[nodiscard]] judge::Subject current();
  bool wait(Duration patience) { return mirror_.wait(patience); }
  [[nodiscard]] bool has_news() const { return mirror_.has_news(); }
  bool take_news() { return mirror_.take_news(); }
  /// Services, ConfigMaps and routes are not watched. They are read again on request.
  void refresh_related_objects();
  [[nodiscard]] const judge::Subject& last() const { return subject_; }
  void set_mode(std::optional<model::OperatorMode> mode) { mode_ = mode; }

 private:
  void follow_members();

  Session session_;
  judge::Subject subject_;
  std::optional<model::OperatorMode> mode_;
  std::string children_of_;  // The version of the resource at which they were read,
  Time children_read_;       // and when.
  Mirror mirror_;
};

}  // namespace sparkops::cluster
