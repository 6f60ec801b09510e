#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace sparkops::platform {

inline std::vector<std::string> entries_of(const std::string& list, char separator) {
  std::vector<std::string> entries;
  std::istringstream stream(list);
  for (std::string entry; std::getline(stream, entry, separator);) entries.push_back(entry);
  return entries;
}

}  // namespace sparkops::platform
