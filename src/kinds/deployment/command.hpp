#pragma once

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/kinds/spark/ui.hpp"

namespace sparkops::deployment {

/// What a container's command line says of the server that it starts.
struct Command {
  spark::Front front = spark::Front::None;  // None where it names no server, as a wrapper script does not.
  std::string marker;                       // The script or the class that shows it.
  spark::Conf conf;
  std::string properties_file;
};

/// It may be one script for a shell. A variable is replaced where the container spells its value out.
Command read_command(const Json& container);

/// The container with these settings in place of its own. Null where the line is too odd for that. No value may need
/// a shell's quotes.
Json with_settings(Json container, const Command& command, const spark::Conf& settings);

}  // namespace sparkops::deployment
