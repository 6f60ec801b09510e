#pragma once

#include "route/draft.hpp"

/// The one rule for routes: a login or consent, and TLS for a token.
namespace sparkops::route {

/// How a route stands towards the server's login.
struct Guard {
  bool relies = false;  // The route may lead only to pods with the login.
  model::Login login;   // What a client meets.
  std::string waits_for;
  bool must_close = false;              // The running server lacks the login, so the route must go now.
  std::optional<model::Refusal> lack;   // There is no login and none is coming, so there can be no route.
  std::optional<model::Refusal> lapse;  // The route stays, and the next pod would get no traffic.
};

Guard guard_of(const Request& request, const ResolvedConfig& resolved);
/// Where a token would travel in the clear, or the cluster's defaults demand TLS.
std::optional<model::Refusal> lack_of_tls(const Request& request, const ResolvedConfig& resolved, const Guard& guard,
                                          const std::vector<Address>& addresses);

/// Our Service selects by this label. We put it on each pod that has the login, and in no template, so an edit of a
/// spec cannot remove the login and keep the label.
std::string login_label(int port);
bool selects_by_login(const Request& request);
/// The steps that give that label to each pod with the login.
std::vector<model::Step> vouch_for_servers(const Request& request);

}  // namespace sparkops::route
