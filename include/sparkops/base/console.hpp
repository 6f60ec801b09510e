#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "sparkops/base/time.hpp"

namespace sparkops {

enum class Colour { Plain, Red, Green, Yellow, Cyan, Bold, Dim };

struct Terminal {
  bool colour_out = false;
  bool colour_err = false;
  bool live_out = false;  // The screen may be redrawn.
  bool live_err = false;

  /// Asks the standard streams, NO_COLOR and TERM.
  static Terminal detect();
};

/// Data goes to `out`. Progress goes to stderr a line at a time, masked and safe for a terminal, from any thread.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, Terminal terminal = {});

  /// The same streams, with `prefix` before each progress line.
  [[nodiscard]] Console prefixed(std::string prefix) const;

  [[nodiscard]] std::ostream& out() const { return *out_; }
  [[nodiscard]] const Terminal& terminal() const { return terminal_; }
  /// Text for `out`: made printable, and coloured on a terminal.
  [[nodiscard]] std::string paint(Colour colour, std::string_view text) const;

  void action(std::string_view text) const;   // ► we do something
  void waiting(std::string_view text) const;  // ◎ we wait for something
  void success(std::string_view text) const;  // ✔
  void failure(std::string_view text) const;  // ✗
  void warning(std::string_view text) const;
  void note(std::string_view text) const;
  /// If nothing was printed for `longest`: repeats the last line if it told of a wait, and otherwise prints `or_else`.
  void break_silence(Duration longest, std::string_view or_else) const;
  /// Lines of our own for the user to copy, so they are not indented, nor masked: they must hold no credential.
  void example(std::string_view text) const;
  /// "error: text", then the hint.
  void error(std::string_view text, std::string_view hint = {}) const;
  /// A line that stays below the others on a terminal, until it is set to nothing. Elsewhere it is not shown.
  void footer(std::string_view text) const;

 private:
  struct Shared;
  void line(Colour colour, std::string_view mark, std::string_view text) const;

  std::ostream* out_;
  std::ostream* err_;
  Terminal terminal_;
  std::string prefix_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace sparkops
