#pragma once

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/bookkeeping/lease.hpp"
#include "sparkops/cluster/observe.hpp"
#include "sparkops/kube/optional_read.hpp"

namespace sparkops::commands {

/// Who is rolling out which resource. Nobody, where Leases may not be read.
class Holders {
 public:
  Holders(kube::Client& client, const cluster::Selection& selection, const std::vector<judge::Resource>& resources) {
    std::set<std::string> namespaces;
    for (const judge::Resource& resource : resources)
      namespaces.insert(selection.all_namespaces ? "" : resource.ref().ns);
    for (const std::string& ns : namespaces) read(client, ns);
  }

  [[nodiscard]] std::string of(const api::Ref& resource) const {
    if (holders_.empty()) return {};
    const auto held = holders_.find(bookkeeping::lease_of(resource));
    return held == holders_.end() ? "" : held->second;
  }

 private:
  void read(kube::Client& client, const std::string& ns) {
    const auto leases = kube::if_allowed([&] {
      return client.list({api::types::lease, ns, fmt::format("{}={}", api::keys::managed_by, product_name)});
    });
    for (const api::Object& lease : leases.value.value_or(std::vector<api::Object>()))
      holders_[lease.ref()] = bookkeeping::live_holder(lease, client.server_time());
  }

  std::map<api::Ref, std::string> holders_;
};

}  // namespace sparkops::commands
