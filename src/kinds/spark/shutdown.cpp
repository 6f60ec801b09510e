#include "sparkops/kinds/spark/shutdown.hpp"

#include "kinds/spark/connect_session.hpp"
#include "sparkops/base/error.hpp"

namespace sparkops::spark {

void stop_connect_server(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf) {
  // Spark works a query on literal rows out in the driver.
  const std::string complaint = ConnectSession(access, server, container, conf)
                                    .run("select reflect('java.lang.System', 'exit', code) from values (0) as t(code)");
  if (!complaint.empty()) throw Error(Fault::Failed, server.ref().str(), complaint);
}

}  // namespace sparkops::spark
