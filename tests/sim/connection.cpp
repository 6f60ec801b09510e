#include "sim/connection.hpp"

#include <date/date.h>

#include "sim/api_server.hpp"
#include "sim/auditor.hpp"
#include "sim/ingress.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/kube/http.hpp"

namespace sparkops::sim {
namespace {

std::string http_date(Time time) {
  return date::format("%a, %d %b %Y %T GMT", std::chrono::floor<std::chrono::seconds>(time));
}

/// The timeout that the real transport would give the request.
Duration timeout_of(const kube::Request& request) {
  const Duration timeout = request.timeout > 0s ? request.timeout : 90s;
  return request.at_most > 0s ? std::min(timeout, request.at_most) : timeout;
}

Error no_answer(const std::string& cause) {
  return {Fault::Unreachable, "", cause};
}

}  // namespace

kube::Response Run::Connection::send(const kube::Request& request) {
  if (run_.is_killed_) throw Error(Fault::Failed, "", "killed");
  if (run_.stop_requested()) throw Error(Fault::Interrupted, "", "interrupted");
  const Call call = request.tunnel ? tunnel_.value().carrying(request) : Call(request);
  if (request.upgrades) tunnel_ = call;
  const int number = run_.requests_++;
  const std::optional<InjectedFault> fault = run_.command.faults ? run_.command.faults(number, call) : std::nullopt;
  if (fault && run_.has_looked_) run_.struck.push_back(*fault);
  if (const auto& trace = run_.hooks_.trace)
    trace(fmt::format("  #{} {} {}{}{}{}", number, call.right(), call.name, call.pod_path,
                      call.is_dry_run() ? " (dry run)" : "", fault ? fmt::format("  <-- {}", name_of(*fault)) : ""));
  run_.hooks_.auditor.note_request(run_, call);

  if (fault == InjectedFault::Outage) away_until_ = world_.timeline.now() + 15s;
  if (world_.timeline.now() < away_until_) throw no_answer("cannot reach the API server");
  if (fault && call.verb == "watch") strike_process(*fault);
  kube::Response response = deliver(request, call, fault);
  if (fault && call.verb != "watch") strike_process(*fault);
  world_.timeline.sleep(2ms, run_.paused_until_);
  if (fault == InjectedFault::LostReply) throw Error(Fault::Unavailable, "", "the connection to the API server broke");
  response.headers.emplace_back("date", http_date(world_.timeline.now()));
  return response;
}

kube::HttpResult Run::Connection::send_elsewhere(const kube::Dial& /*dial*/, const kube::Request& /*request*/) {
  if (run_.is_killed_) throw Error(Fault::Failed, "", "killed");
  return {call_through_ingress(world_)};
}

kube::Response Run::Connection::deliver(const kube::Request& request, const Call& call,
                                        std::optional<InjectedFault> fault) {
  // Once a tunnel is open, the API server can only break it.
  if (request.tunnel && (fault == InjectedFault::ServerError || fault == InjectedFault::Unauthorized))
    throw Error(Fault::Unavailable, "", "the pod did not answer");
  if (fault == InjectedFault::ServerError) return failure(500, "Internal error occurred: etcdserver: leader changed");
  if (fault == InjectedFault::Unauthorized) return failure(401, "Unauthorized");
  if (call.verb == "watch") {
    if (fault == InjectedFault::LostReply) return {};
    return watch(request, call, fault == InjectedFault::Hang ? 1h : fault == InjectedFault::StaleRead ? staleness : 0s);
  }
  const auto& page_takes = world_.conditions.page_takes;
  const Duration slowness = page_takes && call.gets_page() ? page_takes(call.pod_path) : 0s;
  const bool is_dropped = call.subresource == "proxy" && world_.conditions.firewall == Firewall::Drops;
  if (const Duration delay = fault == InjectedFault::Hang || is_dropped ? 1h : slowness; delay > 0s) {
    if (run_.wait(std::min(delay, timeout_of(request)), [&] { return run_.stop_requested(); }))
      throw Error(Fault::Interrupted, "", "interrupted");
    if (delay >= timeout_of(request) && request.tunnel) throw Error(Fault::Unavailable, "", "the pod did not answer");
    if (delay >= timeout_of(request)) throw no_answer("the API server did not answer in time");
  }
  // What a pod says does not come from the API server's cache.
  if (fault == InjectedFault::StaleRead && call.is_read() && call.subresource.empty())
    return serve(world_, call, world_.store.as_of(world_.timeline.now() - staleness));
  if (call.is_write()) run_.hooks_.auditor.before_write(run_, call);
  kube::Response response = serve(world_, call, world_.store.now());
  run_.hooks_.auditor.note_response(run_, call, response, fault == InjectedFault::LostReply);
  return response;
}

kube::Response Run::Connection::watch(const kube::Request& request, const Call& call, Duration lag) {
  std::size_t version = std::stoul(call.parameter("resourceVersion"));
  const auto is_over = [&] {
    if (run_.is_killed_ || request.cancelled() || world_.timeline.now() < away_until_) return true;
    for (const Change* change = world_.store.change_after(version);
         change != nullptr && change->time + lag <= world_.timeline.now();
         change = world_.store.change_after(++version)) {
      if (!call.selects(*change->object())) continue;
      const char* type = !change->after ? "DELETED" : change->before ? "MODIFIED" : "ADDED";
      request.on_data(fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, change->object()->text));
    }
    return false;
  };
  run_.wait(std::chrono::seconds(std::stoi(call.parameter("timeoutSeconds"))), is_over);
  return {.status = 200};
}

void Run::Connection::strike_process(InjectedFault fault) {
  if (fault == InjectedFault::Kill) run_.kill();
  if (fault == InjectedFault::Interrupt) run_.is_interrupted_ = true;
  if (fault == InjectedFault::Pause) {
    run_.paused_until_ = world_.timeline.now() + pause_length;
    ++run_.pauses;
  }
  if (fault == InjectedFault::Pause || fault == InjectedFault::SecondRun) run_.hooks_.start_second_run();
}

}  // namespace sparkops::sim
