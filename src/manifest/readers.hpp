#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sparkops/manifest/yaml.hpp"

namespace sparkops::manifest {

/// A stream of JSON objects. Empty when the text is not one, and so may be YAML.
std::optional<std::vector<Document>> read_json(const std::string& text, const std::string& source);
std::vector<Document> read_yaml(const std::string& text, const std::string& source);

}  // namespace sparkops::manifest
