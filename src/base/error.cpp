#include "sparkops/base/error.hpp"

namespace sparkops {

Error::Error(Fault fault, std::string object, std::string cause, std::string hint)
    : std::runtime_error(object.empty() ? cause : object + ": " + cause),
      fault_(fault),
      object_(std::move(object)),
      cause_(std::move(cause)),
      hint_(std::move(hint)) {}

}  // namespace sparkops
