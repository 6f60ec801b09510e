#include "sparkops/platform/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace sparkops::platform {
namespace {

std::atomic<void (*)(StopRequest)> stop_handler;

extern "C" void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  // A terminal's Ctrl-C has no sender. A container runtime's SIGTERM has none either.
  stop_handler.load()({signal, signal == SIGINT && info->si_pid == 0});
}

}  // namespace

void prepare_streams() {
  std::signal(SIGPIPE, SIG_IGN);
  // A socket would take the number of a closed stream, and get its output. Writes to this descriptor fail instead.
  int spare = -1;
  do spare = open("/dev/null", O_RDONLY);
  while (spare >= 0 && spare <= STDERR_FILENO);
  if (spare >= 0) close(spare);
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

bool takes_escapes(std::FILE* stream) {
  return is_terminal(stream);
}

bool reader_has_gone() {
  return errno == EPIPE;
}

void on_stop_request(void (*handler)(StopRequest)) {
  stop_handler = handler;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

}  // namespace sparkops::platform
