#include "kinds/spark/plan_summary.hpp"

#include <algorithm>

#include "sparkops/base/json.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::spark {
namespace {

/// The parts of a plan by which its author would know it.
struct Landmarks {
  std::string first_field;  // A command's name, or "common" for a query.
  std::string sql;
  std::string table;
  std::string call_site;  // PySpark sends it from 4.0 on.
};

/// Takes the escape that follows a backslash: a letter, or a byte as three octal digits.
char take_escaped(std::string_view& rest) {
  const std::string_view octal = rest.substr(0, 3);
  if (octal.size() == 3 && octal.find_first_not_of("01234567") == std::string_view::npos) {
    rest.remove_prefix(3);
    return static_cast<char>((octal[0] - '0') * 64 + (octal[1] - '0') * 8 + (octal[2] - '0'));
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  if (letter == 'n' || letter == 'r') return '\n';
  return letter == 't' ? ' ' : letter;
}

/// Takes the string that `rest` starts with, quotes and all.
std::string take_string(std::string_view& rest) {
  std::string plain;
  for (rest.remove_prefix(1); !rest.empty();) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == '"') break;
    plain += next == '\\' && !rest.empty() ? take_escaped(rest) : next;
  }
  return plain;
}

Landmarks landmarks_in(std::string_view rest) {
  Landmarks found;
  std::string_view message;  // The one that was opened last. Each string that we look for comes early in its own.
  std::string_view field;
  for (rest = text::trim(rest); !rest.empty(); rest = text::trim(rest)) {
    if (rest.starts_with('"')) {
      std::string value = take_string(rest);
      const bool is_sql = (message == "sql" && field == "query:") || (message == "sql_command" && field == "sql:");
      if (is_sql && found.sql.empty()) {
        found.sql = std::move(value);
      } else if (message == "named_table" && field == "unparsed_identifier:" && found.table.empty()) {
        found.table = std::move(value);
      } else if (message == "python_origin" && field == "call_site:") {
        found.call_site = value.substr(value.find_last_of("/\\") + 1);  // The last is of the outermost step.
      }
      continue;
    }
    const std::string_view word = rest.substr(0, rest.find_first_of(" \n"));
    rest.remove_prefix(word.size());
    if (word == "{") message = field;
    if (word == "{" && found.first_field.empty()) found.first_field = field;
    field = word;
  }
  return found;
}

std::string kind_of_request(const std::string& first_field) {
  static const StringMap known{{"", "a request"},
                               {"common", "a DataFrame query"},
                               {"create_dataframe_view", "the creation of a view"},
                               {"ml_command", "an MLlib call"},
                               {"write_operation", "a DataFrame write"},
                               {"write_operation_v2", "a DataFrame write"},
                               {"write_stream_operation_start", "the start of a streaming query"}};
  const auto found = known.find(first_field);
  return found != known.end() ? found->second : "a request: " + text::replace_all(first_field, "_", " ");
}

}  // namespace

std::string summarise_plan(std::string_view plan) {
  const Landmarks found = landmarks_in(plan);
  if (!found.sql.empty()) return redact::statement(found.sql);
  return redact::text(kind_of_request(found.first_field) + (found.table.empty() ? "" : " on " + found.table) +
                      (found.call_site.empty() ? "" : ", at " + found.call_site));
}

}  // namespace sparkops::spark
