#include "sparkops/base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "sparkops/base/error.hpp"

namespace sparkops::interrupt {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<int> heir = 0;
thread_local int shields = 0;

extern "C" void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (const int process = heir; process != 0) {
    // What no process sent came from the terminal, which has told the child too.
    if (info->si_pid != 0) kill(process, signal);
  } else if (stop_requested.exchange(true)) {
    std::_Exit(128 + signal);
  }
}

}  // namespace

void install_handlers() {
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void pass_on_to(int process) {
  heir = process;
}

bool requested() {
  return stop_requested && shields == 0;
}

bool shielded() {
  return shields > 0;
}

void check() {
  if (requested()) throw Error(Fault::Interrupted, "", "interrupted");
}

Shield::Shield(bool is_up) : is_up_(is_up) {
  if (is_up_) ++shields;
}
Shield::~Shield() {
  if (is_up_) --shields;
}

}  // namespace sparkops::interrupt
