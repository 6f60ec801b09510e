#pragma once

#include "sparkops/base/json.hpp"
#include "sparkops/base/time.hpp"

namespace sparkops {

/// The bytes of a .tar.gz with those contents, by path. Each file unpacks as one that only its owner can read.
std::string tar_gz(const StringMap& files, Time modified);

}  // namespace sparkops
