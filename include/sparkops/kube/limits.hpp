#pragma once

#include <cstddef>

/// How much of a reply is taken. docs/limits.md has them too.
namespace sparkops::kube::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

inline constexpr std::size_t headers = mebibyte;
inline constexpr std::size_t route_reply = 4 * mebibyte;
inline constexpr std::size_t pod_reply = 32 * mebibyte;
inline constexpr std::size_t api_reply = 64 * mebibyte;
/// Past this, of all the replies that are arriving at once, those above their share are given up.
inline constexpr std::size_t replies_at_once = 96 * mebibyte;

inline constexpr std::size_t list_pages = 1000;
inline constexpr std::size_t list_items = 100'000;
inline constexpr std::size_t list_values = 2'500'000;  // Each takes some 130 bytes once it is parsed.
inline constexpr std::size_t list = 96 * mebibyte;
inline constexpr std::size_t compact_list = 256 * mebibyte;  // Of pods and of metadata, of which less is kept.

}  // namespace sparkops::kube::limits
