#pragma once

#include "route/draft.hpp"

/// A route with an external login leads to a dead port until a call has shown that strangers are turned away. A Service
/// with no pods would not do, since some controllers drop its route, login and all.
namespace sparkops::route {

class GatePlanner {
 public:
  /// `draft` is the route as it is once it is open.
  GatePlanner(const Request& request, const ResolvedConfig& resolved, const Draft& draft);

  [[nodiscard]] bool is_sealed() const { return state_ == Gate::State::Sealed; }
  /// Brings our Service's manifest into the gate's state.
  void shape(Json& service);
  /// Holds back those of the endpoint's steps that need a call first, and adds the one that is to follow it.
  Gate plan(std::vector<model::Step>& steps) const;

 private:
  [[nodiscard]] std::optional<model::Step> step_to(const Json& service, const char* reason) const;

  const Request& request_;
  std::string fingerprint_;
  Gate::State state_ = Gate::State::Sealed;
  Json open_;
  Json sealed_;
};

/// The gate's state, as the annotation on our live Service records it.
Gate::State recorded_gate_state(const Request& request);
/// Whether the cluster's defaults demand an external login, and the live route lacks one of their annotations.
bool lacks_clusters_login(const Request& request, const ResolvedConfig& resolved);

}  // namespace sparkops::route
