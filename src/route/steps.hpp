#pragma once

#include "route/draft.hpp"
#include "route/guard.hpp"
#include "route/succession.hpp"

namespace sparkops::route {

/// Compares one endpoint's route with the live objects, and collects the steps that would bring them in line.
class Steps {
 public:
  Steps(const Request& request, const std::optional<Succession>& succession, Routes& routes)
      : request_(request), succession_(succession), routes_(routes) {}

  void leave_as_it_is(model::Refusal why);
  /// Whether we could list every type that the draft has. If not, it says why.
  bool can_see(const Draft& draft, bool stands);
  void remove_all_but(const std::vector<model::Manifest>& wanted, const std::string& reason);
  /// The steps that delete all of the route, because it is not safe.
  std::vector<model::Step> closing(const std::string& reason);
  /// Makes a route that is otherwise left alone select only the pods with the login.
  void keep_to_login();
  /// The old route goes last, so that the address has one throughout. But ingress-nginx admits no second Ingress for
  /// a host and path. Tells whether all of the route exists, unless it is refused.
  std::optional<bool> add(const Draft& draft, const Guard& guard);

  std::vector<model::Step> taken;

 private:
  [[nodiscard]] model::Visibility visibility(const api::Type& type) const;
  bool is_listed(const api::Type& type);
  /// Our Service is not deleted from under a route that we cannot see.
  bool sees_routes_to(const api::Object& service);
  /// Returns false where the Service has no shortcut, or differs in more than its shortcut.
  bool offer_shortcut(const Draft& draft, const Json& service, const api::Object& live, bool differs);
  [[nodiscard]] bool renames_ingress(const Draft& draft) const;

  const Request& request_;
  const std::optional<Succession>& succession_;
  Routes& routes_;
};

}  // namespace sparkops::route
