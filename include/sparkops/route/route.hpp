#pragma once

#include <set>
#include <string>
#include <vector>

#include "sparkops/base/error.hpp"
#include "sparkops/base/time.hpp"
#include "sparkops/model/kind.hpp"

/// From route configs to Services, Ingresses and Gateway routes. Pure, like the kinds.
namespace sparkops::route {

/// How long a controller may go on using a route's old version. Nothing reports it; Traefik reloads at most every 2 s.
inline constexpr Duration controller_lag = std::chrono::seconds(3);
/// The same for a cloud's balancer. No vendor gives a bound; GKE is the slowest.
inline constexpr Duration cloud_lag = std::chrono::minutes(10);

/// Under some controllers a host is one Ingress's alone.
struct HostRule {
  std::string cause;
  std::string hint;
  std::string key;  // A second Ingress may share the host if it has this annotation with one of `values`.
  std::vector<std::string> values;
};

/// What takes a route's traffic in.
struct Balancer {
  bool is_cloud = false;
  bool is_internal = false;  // Only its own network reaches it.
  std::optional<HostRule> host_rule;
};

struct Address {
  model::EndpointName endpoint = model::EndpointName::Connect;
  std::string host;  // Empty for a route that answers on every host.
  int port = 80;
  bool tls = false;
  bool tls_is_a_guess = false;    // Its Gateway could not be read.
  std::optional<int> plain_port;  // The controller's, where TLS ends in front of it.
  std::string path;               // With no last slash.
  model::Login login;             // The login that the server itself asks for.
  bool has_external_login = false;

  api::Ref route;
  api::Ref certificate;  // The Secret, where there is one that we know of.
  std::string gateway;
  Balancer balancer;
  std::vector<api::Ref> policies;
  std::string service;
  int pod_port = 0;
  bool pod_speaks_tls = false;
  bool routed = false;           // The route exists, and is not merely asked for.
  bool is_new = false;           // No live route of ours has this address.
  bool has_predecessor = false;  // A route of another kind still answers for the host.
  bool by_operator = false;
  bool has_consent = false;
  bool is_sealed = false;  // It leads nowhere until its external login is proven.
  std::string held_back;   // What it waits for.
  /// Why its backend is dead, if it is: as the route stands, and once the plan's steps are taken.
  std::string dead_now;
  std::string dead_as_planned;

  /// "sc://spark.example.com:443/;use_ssl=true"
  [[nodiscard]] std::string url() const;
  /// "token", "sidecar", "external" or "none"
  [[nodiscard]] std::string_view login_name() const;
};

/// A way for traffic to reach a pod that is not Ready yet, under a controller that would wait.
struct Shortcut {
  Json service;  // Ours, as it should otherwise be, with its uid.
  StringMap annotations;
  bool is_open = false;  // An open shortcut does not count as drift: the next rollout closes it.
};

/// A route whose login is the controller's. Only a call can show that it is in force, so `expose` takes these steps.
struct Gate {
  enum class State {
    Sealed,    // No traffic gets to a pod.
    Unproven,  // It is in use, and no call has been made to it as it is asked for now.
    Proven,
  };
  State state = State::Sealed;
  bool must_seal_first = false;    // It is to change, and the change may drop the login.
  std::vector<Address> addresses;  // The addresses to call for the proof.
  std::vector<model::Step> seal;
  /// The change to the route, to be made once the controller has had time to see the seal.
  std::vector<model::Step> once_sealed;
  std::optional<model::Step> open;  // Also records the proof.
};

/// Why a route that is asked for is not made.
struct Withheld {
  model::Refusal why;
  bool on_purpose = false;  // Its consent was taken back.
};

struct Routes {
  std::vector<model::Manifest> objects;  // All that is asked for.
  std::vector<model::Step> steps;        // Part::Route. One that must wait for a rollout is held back.
  std::vector<model::Note> notes;
  std::vector<model::Refusal> refusals;
  /// Faults that would refuse a new route. An existing route is kept in spite of them, and each is also a warning.
  std::map<model::EndpointName, model::Refusal> flaws;
  std::map<model::EndpointName, model::Refusal> unread;  // Routes that we may not list, and so leave alone.
  std::vector<model::Refusal> login_lapses;              // The next pod lacks a login that a route relies on.
  std::map<model::EndpointName, Withheld> withheld;
  std::set<api::Ref> withheld_listed;  // Those of Endpoint::listed_routes that are not made.
  std::map<model::EndpointName, Gate> gates;
  /// Set where a route config is invalid. The steps that close a route are still to be taken.
  std::optional<Error> fault;
  std::vector<Address> addresses;
  std::vector<Shortcut> shortcuts;
  bool awaits_status = false;  // More steps may be due within seconds, once a controller has answered.
};

/// Whether `next` deletes a route whose successor `last` has just completed. The controller needs time in between.
bool hands_over(const model::Step& last, const model::Step& next);

/// The types that `plan` wants in Snapshot::related, beside Services.
const std::vector<api::Type>& observed_types();
/// What `plan` wants in Snapshot::lookups and lacks. Each answer may lead to more, as a Gateway does to its class.
std::set<api::Ref> wanted_lookups(const model::Snapshot& snapshot);

Routes plan(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints);

/// Whether the resource has a route of ours, or has been given a route config.
bool has_routes(const model::Snapshot& snapshot);
/// Whether an Ingress or a Gateway route, ours or not, has that Service as a backend.
bool leads_to(const api::Object& route, const std::string& service);

/// Whether a route config asks for a token login that the spec does not have yet, and could have.
bool wants_token_login(const model::Snapshot& snapshot, const std::vector<model::Endpoint>& endpoints);
/// A quick check for `wants_token_login`, so that most resources are decoded only once. It errs towards true.
bool may_want_token_login(const model::Snapshot& snapshot);
/// The fields of the stored spec that the live routes were made from.
std::vector<std::string> source_fields(const model::Snapshot& snapshot);

/// The keys of the cluster's defaults that say what a cluster-wide run may do for a resource's author.
inline constexpr std::array allowance_keys{"allow.hosts", "allow.backends", "allow.annotations", "allow.classes",
                                           "allow.podsIn"};
/// Whether one of the patterns under such a key matches.
bool is_allowed(const model::Snapshot& snapshot, const std::string& key, std::string_view wish);
/// Lets a cluster-wide run write what its own flags ask for.
void grant(const model::RouteConfig& flags, model::ClusterWide& run);

/// Whether the step gives a route of ours a host or a path that it does not have yet.
bool claims_an_address(const model::Step& step);
/// The name of the endpoint that one of our objects belongs to.
std::string endpoint_of(const Json& manifest);

/// The profiles, for --controller.
std::vector<std::string> ingress_controller_names();
std::vector<std::string> gateway_controller_names();
bool has_profile(const api::Object& ingress_class);
bool is_default_class(const api::Object& ingress_class);

struct Overlap {
  std::vector<model::Refusal> refusals;
  std::vector<model::Note> notes;
};

std::set<std::string> hosts_of(const api::Object& route);
/// The types that can claim the same address as a route of this one. None for what is no route.
std::vector<api::Type> rivals_of(const api::Type& type);
/// Compares a route that we are about to write with the others in the cluster.
Overlap find_overlap(const model::Manifest& route, const std::vector<api::Object>& others,
                     const std::optional<HostRule>& rule = {});

}  // namespace sparkops::route
