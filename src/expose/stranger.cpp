#include "expose/stranger.hpp"

#include "expose/call.hpp"
#include "expose/dial.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/expose/objection.hpp"

namespace sparkops::expose {
namespace {

using Met = Reception::Kind;

Reception call_once(kube::Client& client, route::Address address, const std::string& controller) {
  constexpr std::chrono::seconds patience(5);
  kube::Dial dial = dial_to(address, controller);
  // The call carries no secret, and the API server vouches for that address.
  dial.tls.insecure = !controller.empty();
  const kube::HttpResult result = call_endpoint(client, dial, address, patience);
  if (result.failure != kube::HttpFailure::None) return {Met::Unreachable, result.detail};
  const Answer answer = judge_answer(address, result.response);
  if (answer.kind == Answer::Kind::ToHttps) {
    address.tls = true;
    address.port = answer.https_port;
    return call_once(client, address, controller);
  }
  if (answer.kind == Answer::Kind::Gate) return {Met::TurnedAway, answer.detail};
  if (answer.kind != Answer::Kind::Wrong) return {Met::LetIn, answer.detail};
  return {Met::Unclear, "a stranger gets " + answer.detail + ", and no 401, 403 or redirect to sign in"};
}

Reception call_address(kube::Client& client, const route::Address& address) {
  const ControllerReport report = read_report(client, address);
  if (report.objection && report.objection->kind == Objection::Kind::Rejection)
    return {Met::Unclear, report.objection->detail};
  Reception by_name = address.host.empty() ? Reception{.detail = "it has no host"} : call_once(client, address, "");
  if (by_name.kind == Met::LetIn) return by_name;
  // The name may lead to someone else's login, and a caller can bypass it, so the controller is called directly too.
  Reception reception = report.address.empty() ? by_name : call_once(client, at_controller(address), report.address);
  if (reception.kind == Met::Unreachable) reception = by_name;
  if (reception.kind == Met::Unreachable) reception.detail = "it cannot be called from here (" + reception.detail + ")";

  const Duration lag = address.balancer.is_cloud ? route::cloud_lag : route::controller_lag;
  reception.is_early = client.server_time() < report.written + lag;
  if (reception.kind == Met::TurnedAway && reception.is_early && address.is_sealed) {
    return {Met::Unclear,
            fmt::format("the route changed less than {} ago, so the login that answers may be an earlier one's",
                        format_duration(lag)),
            true};
  }
  return reception;
}

}  // namespace

Reception call_as_stranger(kube::Client& client, const std::vector<route::Address>& addresses) {
  std::optional<Reception> worst;
  for (const route::Address& address : addresses) {
    Reception reception = call_address(client, address);
    if (!worst || reception.kind > worst->kind) worst = std::move(reception);
  }
  return worst.value_or(Reception{.detail = "it has no address"});
}

}  // namespace sparkops::expose
