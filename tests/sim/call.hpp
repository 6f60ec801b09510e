#pragma once

#include "sim/store.hpp"
#include "sparkops/kube/transport.hpp"

namespace sparkops::sim {

/// One term of a selector. With no values, the key only has to exist.
struct Requirement {
  std::string key;
  std::vector<std::string> values;
};

/// A request, taken apart.
struct Call {
  explicit Call(const kube::Request& request);

  std::string verb;  // As RBAC names it.
  std::string ns;
  std::string plural;
  std::string name;
  std::string subresource;
  int port = 0;          // The pod's port, for the proxy or a tunnel.
  std::string pod_path;  // The path that is asked for at that port.
  StringMap query;
  std::vector<Requirement> labels;
  std::vector<Requirement> fields;
  std::string content_type;
  Json body;
  std::string method;   // The method of a request through a tunnel.
  std::string message;  // The body of a request through a tunnel.

  /// A request through the tunnel that this call opened.
  [[nodiscard]] Call carrying(const kube::Request& request) const;
  [[nodiscard]] std::string parameter(const std::string& key) const {
    return query.contains(key) ? query.at(key) : std::string();
  }
  [[nodiscard]] bool is_read() const { return verb == "get" || verb == "list" || verb == "watch"; }
  /// Whether it asks a pod for a page, through the proxy or a tunnel.
  [[nodiscard]] bool gets_page() const { return subresource == "proxy" || method == "GET"; }
  [[nodiscard]] bool is_dry_run() const;
  /// Whether it would change the cluster.
  [[nodiscard]] bool is_write() const { return !is_read() && !is_dry_run() && !plural.ends_with("reviews"); }
  [[nodiscard]] bool removes_pod() const {
    return is_write() && plural == "pods" && (verb == "delete" || subresource == "eviction");
  }
  [[nodiscard]] const Json& delete_options() const;
  /// Whether the object matches the request's namespace, type and selectors.
  [[nodiscard]] bool selects(const Version& object) const;
  /// "create pods/eviction"
  [[nodiscard]] std::string right() const {
    return verb + " " + plural + (subresource.empty() ? "" : "/" + subresource);
  }
};

}  // namespace sparkops::sim
