#include <iostream>

#include "sparkops/base/interrupt.hpp"
#include "sparkops/cli/cli.hpp"
#include "sparkops/platform/host.hpp"
#include "sparkops/platform/terminal.hpp"

int main(int argc, char** argv) {
  sparkops::platform::keep_threads_small();
  sparkops::interrupt::install_handlers();
  sparkops::platform::prepare_streams();
  return sparkops::cli::run({argv + 1, argv + argc},
                            sparkops::Console(std::cout, std::cerr, sparkops::Terminal::detect()));
}
