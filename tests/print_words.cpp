// Prints the variable PRINTED and each argument, with a zero byte after each, and exits with 3.
#include <cstdlib>
#include <iostream>
#include <span>

#include "sparkops/platform/terminal.hpp"

int main(int argc, char** argv) {
  sparkops::platform::prepare_streams();
  if (const char* value = std::getenv("PRINTED")) std::cout << value << '\0';
  for (const char* word : std::span(argv + 1, argv + argc)) std::cout << word << '\0';
  return 3;
}
