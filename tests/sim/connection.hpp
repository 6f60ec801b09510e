#pragma once

#include "sim/run.hpp"

namespace sparkops::sim {

/// A run's way to the API server, on which the faults happen.
class Run::Connection final : public kube::Transport {
 public:
  explicit Connection(Run& run) : run_(run), world_(run.world_) {}

  kube::Response send(const kube::Request& request) override;
  kube::HttpResult send_elsewhere(const kube::Dial& dial, const kube::Request& request) override;

 private:
  kube::Response deliver(const kube::Request& request, const Call& call, std::optional<InjectedFault> fault);
  kube::Response watch(const kube::Request& request, const Call& call, Duration lag);
  void strike_process(InjectedFault fault);

  Run& run_;
  World& world_;
  Time away_until_;
  std::optional<Call> tunnel_;  // The last that was opened.
};

}  // namespace sparkops::sim
