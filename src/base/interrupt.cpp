#include "sparkops/base/interrupt.hpp"

#include <atomic>
#include <cstdlib>

#include "sparkops/base/error.hpp"
#include "sparkops/platform/terminal.hpp"

namespace sparkops::interrupt {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<bool> is_diverted = false;
std::atomic<int> diverted_signal = 0;
thread_local int shields = 0;

void note_request(platform::StopRequest request) {
  if (is_diverted) {
    if (!request.has_reached_children) diverted_signal = request.signal;
  } else if (stop_requested.exchange(true)) {
    std::_Exit(128 + request.signal);
  }
}

}  // namespace

void install_handlers() {
  platform::on_stop_request(note_request);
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

int Diversion::take_signal() {
  return diverted_signal.exchange(0);
}

Shield::Shield(bool is_up) : is_up_(is_up) {
  if (is_up_) ++shields;
}
Shield::~Shield() {
  if (is_up_) --shields;
}

}  // namespace sparkops::interrupt
