#pragma once

#include "sparkops/judge/resource.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::cluster {

/// The Events by which operators have turned specs down. For a new resource, such an Event is all that shows of its
/// operator. Each kind's are listed once, on first need.
class Rejections {
 public:
  /// An empty `ns` is every namespace.
  Rejections(kube::Client& client, std::string ns) : client_(client), ns_(std::move(ns)) {}

  /// The message with which the operator rejected the stored spec. Empty if there is none, or Events cannot be listed.
  std::string of(const judge::Resource& resource);

 private:
  kube::Client& client_;
  std::string ns_;
  std::map<const model::Kind*, std::vector<api::Object>> warnings_;
};

}  // namespace sparkops::cluster
