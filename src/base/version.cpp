#include "sparkops/base/version.hpp"

namespace sparkops {

std::string_view product_version() {
  return SPARKOPS_VERSION;
}

}  // namespace sparkops
