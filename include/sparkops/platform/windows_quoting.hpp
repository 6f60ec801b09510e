#pragma once

#include <string>
#include <vector>

/// On Windows a program gets one line, and cuts it into words itself. These are pure, so they are tested everywhere.
namespace sparkops::platform {

/// For a program that cuts it as the C runtime does.
std::string command_line(const std::vector<std::string>& words);
/// For a .cmd or .bat file, which cmd.exe reads first. Throws std::system_error for "%" and a line break, which no
/// quoting keeps from it.
std::string batch_line(const std::vector<std::string>& words);

}  // namespace sparkops::platform
