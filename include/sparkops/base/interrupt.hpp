#pragma once

/// Ctrl-C and SIGTERM as a request to stop at the next wait. A second signal ends the process at once.
namespace sparkops::interrupt {

void install_handlers();
/// False inside a Shield.
bool requested();
bool shielded();
/// Throws Fault::Interrupted when a stop was requested.
void check();

/// While it lives, the signals are kept for a child process, and are no request to stop.
class Diversion {
 public:
  Diversion();
  ~Diversion();
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;

  /// The signal that arrived meanwhile, or zero.
  static int take_signal();
};

/// Lets this thread clean up after a stop was requested.
class Shield {
 public:
  /// A helper thread passes `shielded()` of the thread that it works for.
  explicit Shield(bool is_up = true);
  ~Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;

 private:
  bool is_up_;
};

}  // namespace sparkops::interrupt
