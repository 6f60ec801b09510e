#pragma once

#include "sim/episode.hpp"

namespace sparkops::sim {

enum class Pruning { On, Off };

/// Each fault at each request of the scenarios whose titles have these words, and each of those with no fault.
/// Pruning keeps one episode of each group that covers the same ground. docs/simulator.md has the rules.
std::vector<Seed> sweep(const std::string& words, Pruning pruning);

/// That many of the seeds, at even distances.
std::vector<Seed> evenly_spread(const std::vector<Seed>& seeds, std::size_t count);

}  // namespace sparkops::sim
