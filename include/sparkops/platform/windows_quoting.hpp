#pragma once

#include <string>
#include <vector>

/// On Windows a program gets one line, and cuts it into words itself. These are pure, so they are tested everywhere.
namespace sparkops::platform {

/// For a program that cuts it as the C runtime does.
std::string command_line(const std::vector<std::string>& words);
/// For a .cmd or .bat file, which cmd.exe reads first. It must reach cmd.exe as a variable's value, in which "%" is
/// text. Throws std::system_error for a line break, which nothing can quote.
std::string batch_line(const std::vector<std::string>& words);

}  // namespace sparkops::platform
