#include <csignal>
#include <iostream>

#include "sparkops/base/interrupt.hpp"
#include "sparkops/cli/cli.hpp"

int main(int argc, char** argv) {
  sparkops::interrupt::install_handlers();
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe must not end a rollout half way.
  return sparkops::cli::run({argv + 1, argv + argc},
                            sparkops::Console(std::cout, std::cerr, sparkops::Terminal::detect()));
}
