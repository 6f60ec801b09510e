#pragma once

#include <cstdio>

/// The standard streams, and the user's request to stop.
namespace sparkops::platform {

/// Sets up the standard streams: they carry raw bytes, a terminal reads them as UTF-8, and a closed pipe does not end
/// the process.
void prepare_streams();
bool is_terminal(std::FILE* stream);
/// A terminal that obeys the sequences for colour and for erasing a line.
bool takes_escapes(std::FILE* stream);
/// Whether the write that has just failed did so because nobody reads the pipe any more.
bool reader_has_gone();

struct StopRequest {
  int signal = 0;
  bool has_reached_children = false;  // Child processes got it too, as with a terminal's Ctrl-C.
};

/// For Ctrl-C and SIGTERM. The handler may do only what a signal handler may.
void on_stop_request(void (*handler)(StopRequest));

}  // namespace sparkops::platform
