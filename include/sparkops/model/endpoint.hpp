#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/model/plan.hpp"

namespace sparkops::model {

enum class EndpointName { Connect, Ui, Dashboard, Client, Serve, Thrift };

struct TlsEntry {
  std::vector<std::string> hosts;
  std::string secret;

  friend bool operator==(const TlsEntry&, const TlsEntry&) = default;
};

/// The user's consent to a route with no login.
enum class Consent { Unsaid, Given, Withdrawn };

/// How one endpoint is to be exposed, wherever that was declared. An empty field was not given.
struct RouteConfig {
  bool enabled = true;
  std::vector<std::string> hosts;
  std::string path;
  std::string path_type;
  std::optional<int> port;
  std::string class_name;
  std::string controller;
  std::string gateway;
  StringMap annotations;
  StringMap labels;
  std::vector<TlsEntry> tls;
  std::string issuer;
  std::string cluster_issuer;
  std::optional<bool> tls_in_front;  // Something before the controller ends TLS, on port 443.
  bool token_login = false;
  bool external_login = false;  // At the controller.
  Consent consent = Consent::Unsaid;
  std::string ingress_name;
  Json ingress_spec;  // A whole IngressSpec, whose missing paths and backends we fill in.

  friend bool operator==(const RouteConfig&, const RouteConfig&) = default;
};

enum class LoginMethod { None, Token, Sidecar };

/// After a rotation, the Secret has the token from before under its key with this added.
inline constexpr const char* retired_token_suffix = ".retired";

struct Login {
  LoginMethod method = LoginMethod::None;
  std::string secret;  // Token: where it is kept, unless it is written in the spec.
  std::string key;
  bool generated = false;  // The Secret is made where it is missing.
  std::string sidecar;     // Sidecar: the container and its port.
  int port = 0;
};

/// A server pod, and the login that its own spec gives it.
struct Server {
  api::Ref pod;
  std::string uid;
  StringMap labels;
  Login login;
};

/// What the spec tells of one port of the serving pod.
struct Listener {
  std::string sidecar;  // The container that has the port. Empty for the server's own.
  std::optional<Refusal> unreachable;
  std::string tls_setting;        // What makes it speak TLS, if anything does.
  bool is_named_for_tls = false;  // The port's name suggests TLS, which alone proves nothing.
};

/// An operator's Service that outlives the pods of one cluster.
struct LastingService {
  std::string name;
  int port = 0;         // The Service's port, which leads to the endpoint's.
  bool is_due = false;  // The operator should have made the Service by now.
  std::optional<Refusal> never_made;
};

/// Why an endpoint's port is only a guess.
struct PortGuess {
  std::string why;
  bool is_blind = false;  // The port was moved, to a place that we cannot see.
};

/// The pods behind an endpoint.
struct Backend {
  StringMap selector;  // Picks the serving pods, in this revision and every later one.
  StringMap detour;    // While a stand-in serves, these labels take the place of the selector's.
  /// The user set a readiness probe, or several pods serve, so traffic must wait for Ready.
  bool needs_ready = false;
  std::optional<LastingService> lasting_service;  // To route to in place of a Service of our own.
};

/// The logins that an endpoint has, will have, and could have.
struct Logins {
  Login next;                    // What a pod made from the spec has.
  std::optional<Login> live;     // What the running server has, if there is one.
  std::vector<Server> servers;   // Each server that runs, or is about to.
  Login offered;                 // What Rolling::with_token_login would turn on.
  std::string no_token_because;  // Set where none is offered: "Ray 2.49 has no token login".
};

/// The Ingress that the operator makes, or has left behind, for an endpoint. We never edit or duplicate it.
struct OperatorIngress {
  std::string name;       // Empty where there is none.
  bool suffices = false;  // It expresses all that the spec declares.
  std::string remedy;     // How the user gets rid of it.
};

/// What the resource and its operator say about an endpoint's route.
struct RoutePolicy {
  std::optional<RouteConfig> declared;  // In the spec.
  std::string declared_at;              // "spec.server.ingress"
  RouteConfig ambient;       // What the resource says of any route, such as its class, without asking for one.
  std::string ingress_name;  // Where the operator has a name for the Ingress, and is not there to make it.
  OperatorIngress operator_ingress;
  std::vector<api::Ref> listed_routes;   // Whole routes in the spec, which we make where there is no operator.
  std::optional<Refusal> cannot_record;  // Nothing may be written to the resource, so it takes no route config.
};

/// A port that a workload serves, as its kind describes it.
struct Endpoint {
  EndpointName name = EndpointName::Connect;
  int port = 0;
  std::optional<int> tls_port;  // Where `port` only redirects to it.
  PortGuess port_guess;         // It has no reason where the port is known.
  std::map<int, Listener> listeners;
  std::string base_path;  // The sub-path that the spec tells the server of.
  Backend backend;
  Logins logins;
  RoutePolicy route;

  /// The last server that is added gives `logins.live`.
  void add_server(const api::Pod& pod, Login login);
  [[nodiscard]] int routed_port() const { return tls_port.value_or(port); }
  [[nodiscard]] const Listener& listener(int number) const;
};

/// The endpoints that a route can carry. Thrift is missing, since it is plain TCP.
inline constexpr std::array routable_endpoints{EndpointName::Connect, EndpointName::Ui, EndpointName::Dashboard,
                                               EndpointName::Client, EndpointName::Serve};

std::vector<TlsEntry> decode_tls(const Json& list);
Json encode_tls(const std::vector<TlsEntry>& entries);
/// "SETTING binds it to loopback", with the remedy.
Refusal bound_to_loopback(const std::string& setting);

std::string_view name_of(LoginMethod method);
std::string_view name_of(EndpointName name);
/// Parses the name of an endpoint that a route can carry.
std::optional<EndpointName> parse_endpoint(std::string_view name);

}  // namespace sparkops::model
