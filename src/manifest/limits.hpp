#pragma once

#include <cstddef>

/// Far above real use, and low enough that input past them is refused in little time and memory.
namespace sparkops::manifest::limits {

inline constexpr std::size_t depth = 100;
inline constexpr std::size_t documents = 10'000;
inline constexpr std::size_t values = 1'000'000;
inline constexpr std::size_t aliased_values = 100'000;
inline constexpr std::size_t aliased_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t located_path = 256;

}  // namespace sparkops::manifest::limits
