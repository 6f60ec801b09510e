#pragma once

#include "sparkops/kube/http.hpp"
#include "sparkops/model/pod_access.hpp"
#include "sparkops/route/route.hpp"

/// One call to an endpoint in its own protocol. It never carries a token.
namespace sparkops::expose {

kube::Request request_for(const route::Address& address);
/// Another call to try, where the server does not know the first.
std::optional<kube::Request> fallback_for(const route::Address& address, const kube::Response& response);

struct Answer {
  enum class Kind {
    Server,       // A server of the right kind answered, or asked for its token.
    WronglyOpen,  // The server answered, and should have asked for a login.
    Gate,         // A login or a firewall, which may be anyone's.
    ToHttps,      // A redirect to the same host, on `https_port`.
    Wrong,
  };
  Kind kind = Kind::Wrong;
  std::string detail;
  int https_port = 0;
};

Answer judge_answer(const route::Address& address, const kube::Response& response);
/// Whether a gate's answer through the route is the one that the pod itself gives.
bool is_same_gate(const kube::Response& through_route, const model::PodReply& direct);

/// A page that tells one server from another, where the endpoint has one.
std::string identity_path(model::EndpointName endpoint);
/// Empty where the page does not say.
std::string identity_in(std::string_view page);

}  // namespace sparkops::expose
