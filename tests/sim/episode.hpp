#pragma once

#include "sim/scenario.hpp"

namespace sparkops::sim {

/// One seed is one episode. The digits of a sweep's seed are SSSRRRF: the scenario, the request and the fault.
using Seed = std::uint64_t;
inline constexpr Seed first_random_seed = 10'000'000;
inline constexpr int no_request = 999;
Seed sweep_seed(std::size_t scenario, int request, InjectedFault fault);

struct Report {
  std::string title;
  std::vector<std::string> breaches;
};

/// A run with its faults, then one with none. Returns the promises that were broken.
Report play(Seed seed, std::ostream* trace = nullptr);

/// Plays the scenario's first run with no fault, and shows `visit` each request before it is served.
void visit_requests(std::size_t scenario, const std::function<void(const Call&, const World&)>& visit);

}  // namespace sparkops::sim
