#include "sparkops/view/output.hpp"

#include <algorithm>
#include <ostream>

#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"

namespace sparkops::view {

void print_data(const Console& console, Format format, const Json& data) {
  console.out() << (format == Format::Yaml ? manifest::to_yaml(data)
                                           : data.dump(2, ' ', true, Json::error_handler_t::replace) + "\n")
                << std::flush;
}

void print_table(const Console& console, const Table& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], text::width(row[column].text));
  }
  for (const auto& row : rows) {
    std::string line = indent;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += console.paint(row[column].colour, text::replace_all(redact::text(row[column].text), "\n", " "));
      if (column + 1 < row.size()) line.append(widths[column] - text::width(row[column].text) + 2, ' ');
    }
    console.out() << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace sparkops::view
