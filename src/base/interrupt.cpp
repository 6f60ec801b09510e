#include "sparkops/base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "sparkops/base/error.hpp"

namespace sparkops::interrupt {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<bool> is_diverted = false;
std::atomic<int> diverted_signal = 0;
thread_local int shields = 0;

extern "C" void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (is_diverted) {
    // A terminal's Ctrl-C has no sender, and has reached the child too. A container runtime's SIGTERM has none either.
    if (signal != SIGINT || info->si_pid != 0) diverted_signal = signal;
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

bool requested() {
  return stop_requested && shields == 0;
}

bool shielded() {
  return shields > 0;
}

void check() {
  if (requested()) throw Error(Fault::Interrupted, "", "interrupted");
}

Diversion::Diversion() {
  is_diverted = true;
}
Diversion::~Diversion() {
  is_diverted = false;
}

void Diversion::pass_on_to(int process) {
  if (const int signal = diverted_signal.exchange(0); signal != 0) kill(process, signal);
}

Shield::Shield(bool is_up) : is_up_(is_up) {
  if (is_up_) ++shields;
}
Shield::~Shield() {
  if (is_up_) --shields;
}

}  // namespace sparkops::interrupt
