#pragma once

/// Ctrl-C and SIGTERM as a request to stop at the next wait. A second signal ends the process at once.
namespace sparkops::interrupt {

void install_handlers();
/// From now on they are that process's, and no request to stop. Zero takes them back.
void pass_on_to(int process);
/// False inside a Shield.
bool requested();
bool shielded();
/// Throws Fault::Interrupted when a stop was requested.
void check();

/// Lets this thread clean up after a stop was requested.
class Shield {
 public:
  /// A thread that works for another passes on whether that one is `shielded`.
  explicit Shield(bool is_up = true);
  ~Shield();
  Shield(const Shield&) = delete;
  Shield& operator=(const Shield&) = delete;

 private:
  bool is_up_;
};

}  // namespace sparkops::interrupt
