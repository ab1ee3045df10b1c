#include <cstdlib>
#include <exception>
#include <iostream>

#include "server/logging.h"
#include "server/server.h"
#include "server/setup/read_options.h"

int main(int argc, char** argv) {
  using namespace saekin::server;
  try {
    if (const auto options = read_options({argv + 1, argv + argc}, process_environment(),
                                          Machine::inspect(), std::cout)) {
      start_logging(options->verbosity);
      serve(*options);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "saekin: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
