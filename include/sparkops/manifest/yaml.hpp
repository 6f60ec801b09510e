#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/json.hpp"

namespace sparkops::manifest {

struct Document {
  Json value;
  std::string source;                             // A file name, for errors.
  std::map<std::string, int, std::less<>> lines;  // By path: "spec.workerGroupSpecs[0].replicas".

  /// "connect.yaml:12": the line of the field at `path`, or of its nearest ancestor.
  [[nodiscard]] std::string locate(std::string_view path = {}) const;
};

/// YAML or JSON, typed as kubectl types it. Empty documents are skipped. Throws Fault::Input.
std::vector<Document> parse(std::string_view bytes, const std::string& source);

/// The first document, or null.
Json parse_value(std::string_view bytes, const std::string& source);

/// The objects in a file, a folder or "-" for standard input, with Lists flattened. Throws Fault::Input.
std::vector<Document> load(const std::string& path);

/// YAML that `parse` and kubectl read back as `value`.
std::string to_yaml(const Json& value);

}  // namespace sparkops::manifest
