#pragma once

#include <string>
#include <vector>

#include "sparkops/base/console.hpp"
#include "sparkops/base/json.hpp"

namespace sparkops::view {

enum class Format { Text, Json, Yaml, Markdown };

void print_data(const Console& console, Format format, const Json& data);

struct Cell {
  Cell(std::string content, Colour paint = Colour::Plain) : text(std::move(content)), colour(paint) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Colour colour = Colour::Plain;
};

using Table = std::vector<std::vector<Cell>>;
void print_table(const Console& console, const Table& rows, const std::string& indent = {});

}  // namespace sparkops::view
