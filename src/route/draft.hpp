#pragma once

#include "route/profile.hpp"
#include "sparkops/route/route.hpp"
#include "sparkops/route/wish.hpp"

namespace sparkops::route {

/// One endpoint and the wish for it.
struct Request {
  const model::Snapshot& snapshot;
  const model::Endpoint& endpoint;
  model::Wish wish;
  std::vector<const api::Object*> existing;  // Our objects for this endpoint.
  Outlook outlook = Outlook::ServerStays;

  /// For our objects. Plain names such as "lake-ui" are often taken.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string service() const {
    return endpoint.lasting_service.empty() ? name() : endpoint.lasting_service;
  }
  [[nodiscard]] int port() const { return wish.port.value_or(endpoint.port); }
  /// The sub-path, with no last slash. Empty for the root, and for a pattern of the user's own.
  [[nodiscard]] std::string prefix() const;
  [[nodiscard]] const api::Object* existing_of(const api::Type& type) const;
};

/// A route, before its Service and our labels are added.
struct Draft {
  std::vector<model::Manifest> objects;  // The route itself comes last.
  std::vector<Address> addresses;
  std::string profile;
  StringMap service_annotations;
  StringMap shortcut_annotations;
  std::string app_protocol;  // Where it is not the standard one.
  std::vector<model::Note> notes;
  std::optional<model::Refusal> refusal;
};

Draft draft_ingress(const Request& request);
/// Gives each of the Ingress's rules a last path, to a Service with no pods. That Service, unless it does not apply.
std::optional<Json> add_fallback(const Request& request, const StringMap& annotations, Json& ingress);
Draft draft_gateway_route(const Request& request);
/// One for each host of each rule.
std::vector<Address> addresses_of_ingress(const Json& ingress, const std::string& plain_path);

}  // namespace sparkops::route
