#pragma once

#include <optional>
#include <type_traits>

#include "sparkops/base/error.hpp"

namespace sparkops::kube {

/// What a read gave, or why it gave nothing. What is unread is not absent.
template <typename Value>
struct Reading {
  Value value{};
  std::optional<Error> unread;
};

namespace detail {

template <typename Read, typename Tolerates>
Reading<std::invoke_result_t<Read>> read_tolerating(const Read& read, const Tolerates& tolerates) {
  try {
    return {.value = read()};
  } catch (const Error& error) {
    if (!tolerates(error.fault())) throw;
    return {.unread = error};
  }
}

}  // namespace detail

/// A read to which the user need not have the right. Any other error is thrown.
template <typename Read>
auto if_allowed(const Read& read) {
  return detail::read_tolerating(read, [](Fault fault) { return fault == Fault::Forbidden; });
}

/// A read that we can do without, whatever error the API server answers with. No answer at all is still thrown.
template <typename Read>
auto if_possible(const Read& read) {
  return detail::read_tolerating(
      read, [](Fault fault) { return fault != Fault::Interrupted && fault != Fault::Unreachable; });
}

}  // namespace sparkops::kube
