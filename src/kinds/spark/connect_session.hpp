#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::spark {

/// A session of our own on a Connect server. Its user is the plugin, so it is never taken for anyone's work.
class ConnectSession {
 public:
  ConnectSession(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf);

  /// The server's complaint, or nothing. Throws Error where it gives no answer to the statement.
  std::string run(const std::string& sql);
  /// Spark 3.5 cannot release a session, and drops one after an idle hour, so a failure here is ignored.
  void release();

 private:
  void call(const std::string& method, const std::string& fields, Duration timeout);

  model::PodAccess& access_;
  const api::Pod& server_;
  int port_;
  std::string token_;
  std::string id_;
};

}  // namespace sparkops::spark
