#pragma once

#include "route/profile.hpp"
#include "sparkops/route/config.hpp"

namespace sparkops::route {

/// A route, before its Service and our labels are added.
struct Draft {
  std::vector<model::Manifest> policies;
  std::vector<model::Manifest> objects;  // The route itself comes last.
  std::vector<Address> addresses;
  std::string profile;  // As our objects record it.
  StringMap service_annotations;
  StringMap shortcut_annotations;
  std::string app_protocol;    // Where it is not the standard one.
  bool awaits_status = false;  // Only the route's status will tell which controller has it.
  std::vector<model::Note> notes;
  /// Why it would not work. The objects are still the best that can be had, and harm no one else.
  std::optional<model::Refusal> flaw;

  [[nodiscard]] const model::Manifest& route() const { return objects.back(); }
};

Draft draft_route(const Request& request);
/// The addresses of our live route, whatever is asked for now.
std::vector<Address> live_addresses(Request request);
Draft draft_ingress(const Request& request);
Draft draft_gateway_route(const Request& request);
/// Takes over what a controller is given, and judges what it cannot do. The addresses must be there.
void apply_config(const Need& need, ControllerConfig config, const std::string& controller, Draft& draft);
/// Gives each of the Ingress's rules a last path, which leads to a Service with no pods. Returns that Service, or
/// nothing where no fallback is needed or possible.
std::optional<Json> add_fallback(const Request& request, const StringMap& annotations, Json& ingress);
/// One for each host of each rule.
std::vector<Address> addresses_of_ingress(const Json& ingress, const std::string& plain_path);
/// Adds its addresses, where the endpoint has one, and what is wrong with them.
void describe_operators_ingress(const Request& request, Routes& routes);

}  // namespace sparkops::route
