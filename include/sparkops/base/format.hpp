#pragma once

// g++ 12 has no std::format. spdlog brings fmt, bundled or from the system.
#include <spdlog/fmt/fmt.h>
