#pragma once

#include <cstdio>

/// The standard streams, and the user's request to stop.
namespace sparkops::platform {

/// The streams then carry bytes as they are, a terminal takes them for UTF-8, and a closed pipe does not end us.
void prepare_streams();
bool is_terminal(std::FILE* stream);
/// A terminal that obeys the sequences for colour and for erasing a line.
bool takes_escapes(std::FILE* stream);
/// Whether the write that has just failed did so because nobody reads the pipe any more.
bool reader_has_gone();

struct StopRequest {
  int signal = 0;
  bool has_reached_children = false;  // As a terminal's Ctrl-C has.
};

/// For Ctrl-C and SIGTERM. The handler may do only what a signal handler may.
void on_stop_request(void (*handler)(StopRequest));

}  // namespace sparkops::platform
