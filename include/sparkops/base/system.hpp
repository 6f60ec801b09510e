#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sparkops/base/interrupt.hpp"
#include "sparkops/platform/process.hpp"

/// Files, the environment and other programs.
namespace sparkops::system {

inline constexpr std::size_t largest_file = std::size_t{32} << 20U;

using platform::variable;

/// "ana@laptop"
std::string local_user();

/// "-" is standard input. Throws Fault::Input when it cannot be read, or is past the limit.
std::string read_file(const std::filesystem::path& path);
/// Readers see the old content or the new, never a part. An existing file keeps its permissions.
void replace_file(const std::filesystem::path& path, std::string_view content);

/// Writes a file that only its owner can read. Throws Fault::Input where one of that name exists.
void write_private_file(const std::filesystem::path& path, std::string_view content);

using platform::Program;

struct ProgramResult {
  int status = 0;  // 128 plus the signal, if one ended it.
  std::string output;
};

/// Runs a program, which shares our stderr. Empty when there is no such program. Throws Fault::Input when it cannot be
/// started.
std::optional<ProgramResult> run(const Program& program);

/// A program that has our terminal. While it runs, Ctrl-C and SIGTERM are its to handle.
class Child {
 public:
  /// Throws Fault::Input when it cannot be started, and Fault::Interrupted when a stop was requested.
  explicit Child(const Program& program);

  /// Empty while it runs. Ask often: this also passes signals on.
  std::optional<int> exit_code();

 private:
  interrupt::Diversion diversion_;  // Begins before the program does, so that no signal falls between the two.
  std::optional<platform::Process> process_;
  std::optional<int> exit_code_;
};

}  // namespace sparkops::system
