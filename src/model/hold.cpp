#include "sparkops/model/hold.hpp"

#include "sparkops/api/names.hpp"

namespace sparkops::model {

std::string Hold::encode() const {
  return json::dump({{"version", 1}, {"owner", owner}, {"getsNewClients", gets_new_clients}});
}

std::optional<Hold> hold_of(const api::Metadata& resource) {
  if (!resource.annotations.contains(api::keys::held)) return std::nullopt;
  const Json stored = json::parse_or_null(resource.annotation(api::keys::held));
  Hold hold{json::text(stored, "owner"), json::boolean(stored, "getsNewClients").value_or(true)};
  return api::is_dns_name(hold.owner) ? std::optional(std::move(hold)) : std::nullopt;
}

}  // namespace sparkops::model
