#pragma once

#include "sparkops/kube/http.hpp"
#include "sparkops/route/route.hpp"

/// One call to an endpoint in its own protocol. It never carries a token.
namespace sparkops::expose {

kube::Request request_for(const route::Address& address);
/// Another call to try, where the server does not know the first.
std::optional<kube::Request> fallback_for(const route::Address& address, const kube::Response& response);

struct Answer {
  bool works = false;
  bool wrongly_open = false;  // It should have asked for a login.
  std::string detail;
};

Answer judge_answer(const route::Address& address, const kube::Response& response);

}  // namespace sparkops::expose
