#include "kinds/ray/dashboard.hpp"

#include "kinds/ray/listeners.hpp"
#include "kinds/ray/start_params.hpp"
#include "kinds/ray/token.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/net.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/grpc.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::ray {

using inquiry::Outcome;

Dashboard::Dashboard(model::PodAccess& access, const Spec& spec, const api::Pod& head)
    : access_(access),
      head_(head),
      container_(head.container(spec.head.container_name())),
      flags_(running_flags(container_).value_or(spec.head.params)) {}

int Dashboard::port() const {
  return port_param(flags_, "dashboard-port", 8265);
}

int Dashboard::gcs_port() const {
  return port_param(flags_, "port", 6379);
}

bool Dashboard::is_on() {
  return text::lower(flags_["include-dashboard"]) != "false";
}

bool Dashboard::is_open_to_us() {
  return is_on() && !net::is_loopback(flags_["dashboard-host"]);
}

bool Dashboard::serves() {
  constexpr std::string_view started = "Ray runtime started";
  if (is_open_to_us()) {
    const model::PodReply reply = access_.check(head_, port(), "/api/gcs_healthz");
    if (reply.outcome == Outcome::Blocked) return inquiry::vouched_for(access_, head_, container_, started);
    return inquiry::is_ok(reply) && text::trim(reply.body) == "success";
  }
  const Outcome outcome = inquiry::greet_grpc(access_, head_, gcs_port());
  const bool has_tls = !json::named(json::member(container_, "env"), "RAY_USE_TLS").is_null();
  if (outcome == Outcome::Blocked || (outcome == Outcome::Dropped && has_tls))
    return inquiry::vouched_for(access_, head_, container_, started);
  return outcome == Outcome::Http2;
}

std::string Dashboard::never_served() {
  if (!refused_ || head_.ip.empty() || inquiry::may_have_been_ready(head_, container_)) return {};
  if (container_.contains("readinessProbe") && is_open_to_us())
    return "its dashboard refuses connections, and it has not been Ready yet";
  return inquiry::is_yet_to_listen(access_, head_, container_, gcs_port())
             ? "it has not been Ready yet, and its dashboard and its GCS both refuse connections"
             : "";
}

model::PodReply Dashboard::get(const std::string& path) {
  model::PodReply reply = access_.list(head_, port(), path, headers_);
  refused_ = reply.outcome == Outcome::Closed;
  if (reply.outcome != Outcome::Answered || reply.status != 401 || !headers_.empty()) return reply;
  // Between a rotation and its restart, the head still has the token from before.
  for (const char* suffix : {"", model::retired_token_suffix}) {
    const auto token = find_token(access_, head_, container_, suffix);
    if (!token) break;
    // The API server drops Authorization on its way to the pod.
    headers_["X-Ray-Authorization"] = "Bearer " + std::string(text::trim(*token));
    reply = access_.list(head_, port(), path, headers_);
    if (reply.status != 401 && reply.status != 403) break;
  }
  if (headers_.empty())
    throw Error(Fault::Failed, "", "the Ray dashboard asks for a token, and the head's token is in no Secret");
  return reply;
}

Json Dashboard::read(const std::string& path, std::string_view field, Json::value_t type, std::string_view listing) {
  const model::PodReply reply = get(path);
  Json answer = json::parse_or_null(reply.body);
  if (!inquiry::is_ok(reply) || json::at(answer, field).type() != type)
    inquiry::unreadable("the Ray dashboard", listing, reply);
  return answer;
}

std::optional<std::array<int, 3>> Dashboard::release() {
  return model::parse_version(json::text(json::parse_or_null(get("/api/version").body), "ray_version"));
}

void Dashboard::send(const std::string& method, const std::string& path, const Json& body) {
  model::PodCall call{.port = port(),
                      .method = method,
                      .path = path,
                      .headers = headers_,
                      .body = body.is_null() ? "" : json::dump(body),
                      .writes = true,
                      .timeout = std::chrono::seconds(method == "PUT" ? 60 : 25)};
  call.headers["Content-Type"] = "application/json";
  const model::CallReply reply = access_.call(head_, call);
  if (reply.status != 200)
    throw Error(reply.status > 500 ? Fault::Unavailable : Fault::Failed, head_.ref().str(),
                fmt::format("the Ray dashboard answered {}: {}", reply.status, text::shortened(reply.body, 500)));
}

std::string Dashboard::call_gcs(model::PodCall call) {
  call.port = gcs_port();
  return call_node(head_, call);
}

std::string Dashboard::call_node(const api::Pod& pod, const model::PodCall& call) {
  if (uses_tls(container_))
    throw Error(Fault::Refused, "", "Ray's GCS accepts only TLS (RAY_USE_TLS), which the plugin cannot speak to it");
  // Between a rotation and its restart, the head still has the token from before.
  for (std::vector<std::string> untried{model::retired_token_suffix, ""};; untried.pop_back()) {
    try {
      return inquiry::call_grpc(access_, pod, call, gcs_token_);
    } catch (const Error& error) {
      if (error.fault() != Fault::Rejected || untried.empty()) throw;
      gcs_token_ = find_token(access_, head_, container_, untried.back()).value_or("");
    }
  }
}

}  // namespace sparkops::ray
