#include "sparkops/platform/terminal.hpp"

#include <windows.h>

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>

namespace sparkops::platform {
namespace {

std::atomic<void (*)(StopRequest)> stop_handler;

HANDLE handle_of(std::FILE* stream) {
  return GetStdHandle(stream == stdin ? STD_INPUT_HANDLE : stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

/// Empty for what is no console. `isatty` would take NUL for one.
std::optional<DWORD> console_mode(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0 ? std::optional(mode) : std::nullopt;
}

/// The console outlives us, so its settings are put back.
class ConsoleSettings {
 public:
  ConsoleSettings() {
    if (out_ || err_) SetConsoleOutputCP(CP_UTF8);
    set_modes(ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  ConsoleSettings(const ConsoleSettings&) = delete;
  ConsoleSettings& operator=(const ConsoleSettings&) = delete;
  ~ConsoleSettings() {
    std::fflush(nullptr);
    set_modes(0);
    if (out_ || err_) SetConsoleOutputCP(code_page_);
  }

 private:
  void set_modes(DWORD added) const {
    if (out_) SetConsoleMode(handle_of(stdout), *out_ | added);
    if (err_) SetConsoleMode(handle_of(stderr), *err_ | added);
  }

  UINT code_page_ = GetConsoleOutputCP();
  std::optional<DWORD> out_ = console_mode(stdout);
  std::optional<DWORD> err_ = console_mode(stderr);
};

/// Every program in the console gets the event, on a thread of its own.
BOOL WINAPI on_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  stop_handler.load()({is_key ? SIGINT : SIGTERM, true});
  // When the window closes, Windows ends us as this returns, or else after five seconds. Sleeping uses that time to
  // free the Lease.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

void prepare_streams() {
  for (std::FILE* stream : {stdout, stderr}) {
    _setmode(_fileno(stream), _O_BINARY);
    // libc++ writes a byte at a time here, and a console must get a character whole.
    std::setvbuf(stream, nullptr, _IOFBF, 65'536);
  }
  if (is_terminal(stdout)) std::cout << std::unitbuf;
  // At a keyboard, it is text mode that lets Ctrl-Z end the input.
  if (!is_terminal(stdin)) _setmode(_fileno(stdin), _O_BINARY);
  static const ConsoleSettings settings;
}

bool is_terminal(std::FILE* stream) {
  return console_mode(stream).has_value();
}

bool takes_escapes(std::FILE* stream) {
  return (console_mode(stream).value_or(0) & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

bool reader_has_gone() {
  return errno == EPIPE || (errno == EINVAL && GetFileType(handle_of(stdout)) == FILE_TYPE_PIPE);
}

void on_stop_request(void (*handler)(StopRequest)) {
  stop_handler = handler;
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

}  // namespace sparkops::platform
