#pragma once

#include "cli/definition.hpp"

/// The groups of options that commands share.
namespace sparkops::cli::options {

using List = std::vector<Option>;

List joined(std::initializer_list<List> lists);
List under(Section section, List list);
Option output();
Option dry_run();
Option idle_for(const std::string& help);
/// Throws Fault::Usage unless the text is above zero, and has a unit.
Duration long_duration(const std::string& flag, const std::string& text);
Option wait(const std::string& help);
Option files();
List selection();
/// The flags of the settings whose keys start with one of the prefixes.
List settings(std::initializer_list<std::string_view> prefixes);
List logging();
List forwarding();
List exposing();
List rolling();
/// Those of `rolling` that choose resources and tune the run, and those named.
List borrowed_from_rollout(std::initializer_list<std::string_view> names);
List draining();
int number(const std::string& flag, const std::string& text, int least);

}  // namespace sparkops::cli::options
