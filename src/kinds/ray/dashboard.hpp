#pragma once

#include "kinds/ray/spec.hpp"

namespace sparkops::ray {

/// A running head's dashboard. It goes by the pod, because the spec may have moved on.
class Dashboard {
 public:
  Dashboard(model::PodAccess& access, const Spec& spec, const api::Pod& head);

  [[nodiscard]] bool serves();
  bool is_on();
  [[nodiscard]] Time started() const { return head_.last_start(); }
  /// After a failed `get`: the evidence that the head has never served, or nothing. A refused connection alone is no
  /// evidence, since jobs outlive a dashboard that has died.
  std::string never_served();

  /// Reads a Secret only once the dashboard asks for a login.
  model::PodReply get(const std::string& path);
  /// The JSON at `path`, in which `field` must have that type. Throws Error, saying that `listing` is not listed.
  Json read(const std::string& path, std::string_view field, Json::value_t type, std::string_view listing);
  /// A request with the login that the last `get` needed.
  [[nodiscard]] model::PodRequest request(std::string path) const { return {port(), std::move(path), headers_}; }
  /// Through a tunnel, with the login that the last `get` needed. Throws Error.
  void send(const std::string& method, const std::string& path, const Json& body);
  /// A call to the GCS beside the dashboard. Throws Error.
  std::string call_gcs(model::PodCall call);
  /// A call to a process of any node, with the cluster's login. Throws Error.
  std::string call_node(const api::Pod& pod, const model::PodCall& call);
  /// The release of Ray that the head runs. Empty where it does not say.
  std::optional<std::array<int, 3>> release();

 private:
  [[nodiscard]] int port() const;
  [[nodiscard]] int gcs_port() const;
  bool is_open_to_us();

  model::PodAccess& access_;
  const api::Pod& head_;
  Json container_;
  StringMap flags_;
  StringMap headers_;
  std::string gcs_token_;
  bool refused_ = false;
};

inline bool has_ended(const Json& job) {
  const std::string status = json::text(job, "status");
  return status == "SUCCEEDED" || status == "FAILED" || status == "STOPPED";
}

}  // namespace sparkops::ray
