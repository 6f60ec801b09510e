#pragma once

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::commands {

/// Who is rolling out which resource, from one list. Nobody, where Leases may not be read.
class Holders {
 public:
  Holders() = default;
  Holders(kube::Client& client, const std::string& ns) {
    const auto leases = kube::if_allowed([&] {
      return client.list({api::types::lease, ns, fmt::format("{}={}", api::keys::managed_by, product_name)});
    });
    for (const api::Object& lease : leases.value.value_or(std::vector<api::Object>()))
      holders_[lease.ref()] = bookkeeping::live_holder(lease, client.server_time());
  }

  [[nodiscard]] std::string of(const api::Ref& resource) const {
    if (holders_.empty()) return {};
    const auto held = holders_.find({api::types::lease, resource.ns, bookkeeping::bookkeeping_name(resource)});
    return held == holders_.end() ? "" : held->second;
  }

 private:
  std::map<api::Ref, std::string> holders_;
};

}  // namespace sparkops::commands
