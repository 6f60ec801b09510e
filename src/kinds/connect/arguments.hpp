#pragma once

#include <string_view>

#include "sparkops/kinds/spark/conf.hpp"

/// Reads the settings back from a live server's arguments.
namespace sparkops::connect {

/// Operators before 2.6 put the whole command in one string for `bash -c`.
bool has_shell_string(const Json& container);

/// Some builds quote the values in that string and others do not, so it can be ambiguous. Where the text of an
/// `expected` setting stands in it, that is the reading taken.
spark::Conf parse_shell_string(std::string_view command, const spark::Conf& expected);

spark::Conf live_settings(const Json& container, const spark::Conf& expected);

/// Whether its creator put the settings into such a string as they stand.
bool has_unquoted_settings(const Json& container);

/// Whether a shell reads that text as one word, and no command.
bool is_one_shell_word(std::string_view text);

}  // namespace sparkops::connect
