#include "sparkops/model/work.hpp"

#include <array>

namespace sparkops::model {

std::string_view name_of(UseType type) {
  constexpr std::array names{"session", "statement", "job", "stream", "driver", "actor", "application"};
  return names.at(static_cast<std::size_t>(type));
}

}  // namespace sparkops::model
