#pragma once

#include <map>
#include <optional>

#include "sparkops/platform/host.hpp"

/// Other programs.
namespace sparkops::platform {

struct Program {
  std::vector<std::string> words;                // Each arrives as it is: no shell expands them.
  std::map<std::string, std::string> variables;  // Added to our environment.
  bool reads_input = false;
};

/// The file that a program's name stands for. A bare name is looked for on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

struct Script {
  std::string extension;
  std::string text;
};

/// A script that runs `command` with the script's own arguments appended.
Script script_that_runs(const std::string& command);

class Process {
 public:
  enum class Output { Shared, Captured };

  /// Throws std::system_error.
  Process(const Program& program, Output output);

  [[nodiscard]] std::FILE* captured() const { return captured_.get(); }
  /// Empty while it runs, and not to be asked again after that. 128 plus the signal, if one ended it.
  std::optional<int> poll();
  int wait();
  void send(int signal);

 private:
  std::intptr_t id_ = 0;
  File captured_;
};

}  // namespace sparkops::platform
