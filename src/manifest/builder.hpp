#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/manifest/yaml.hpp"

namespace sparkops::manifest {

/// Turns a parser's events into documents, noting lines and enforcing the limits.
class Builder {
 public:
  explicit Builder(std::string source) : source_(std::move(source)) {}

  void set_line(int line) { line_ = line; }
  void open(Json container, std::size_t anchor = 0);
  void close();
  /// A key or a value, by its position.
  void add(Json value, std::size_t anchor = 0);
  void add_alias(std::size_t anchor);
  /// The key "<<".
  void add_merge_key();
  void end_document();

  [[nodiscard]] std::vector<Document> take() { return std::move(documents_); }
  [[noreturn]] void fail(const std::string& cause, const std::string& hint = {}) const;

 private:
  struct Level {
    Json value;
    std::size_t anchor = 0;
    std::string path;  // Empty below the top when it is too long to keep.
    std::optional<std::string> key;
    bool merging = false;
  };

  [[nodiscard]] bool expects_key() const;
  [[nodiscard]] std::string next_path() const;
  void note_line();
  void place(Json value, std::size_t anchor);
  void merge(Json& into, const Json& from) const;
  void charge_alias(const Json& value, std::size_t depth);

  std::string source_;
  int line_ = 1;
  std::vector<Level> levels_;
  std::map<std::size_t, Json> anchors_;
  Document current_;
  std::vector<Document> documents_;
  std::size_t documents_seen_ = 0;
  std::size_t values_ = 0;
  std::size_t aliased_values_ = 0;
  std::size_t aliased_bytes_ = 0;
};

}  // namespace sparkops::manifest
