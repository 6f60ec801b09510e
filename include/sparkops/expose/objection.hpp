#pragma once

#include "sparkops/kube/client.hpp"
#include "sparkops/route/route.hpp"

/// What a controller has said of a route, in each place where one does.
namespace sparkops::expose {

struct Objection {
  enum class Kind {
    Silence,    // A Gateway has not judged the route.
    Progress,   // The balancer, or its health check, is not there yet.
    Retry,      // A call to the cloud failed, and is tried again.
    Warning,    // An Event, or a fault of the Gateway's own. An earlier state may still serve.
    Rejection,  // The current route, or its policy, is rejected.
  };
  Kind kind = Kind::Rejection;
  std::string detail;
};

struct ControllerReport {
  std::optional<Objection> objection;  // The most serious one.
  std::string address;                 // The load balancer's address, once it is published.
  Time written;                        // When we last changed the route.
};

ControllerReport read_report(kube::Client& client, const route::Address& address);

}  // namespace sparkops::expose
