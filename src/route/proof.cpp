#include "sparkops/route/proof.hpp"

#include <array>

namespace sparkops::route {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names{"verified", "not verified", "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Hop hop) {
  constexpr std::array names{"", "DNS", "certificate", "controller", "Service", "pod"};
  return names.at(static_cast<std::size_t>(hop));
}

}  // namespace sparkops::route
