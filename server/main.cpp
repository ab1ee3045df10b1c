#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>

#include "server/durability/folder_jobs.h"
#include "server/logging.h"
#include "server/server.h"
#include "server/setup/read_options.h"

int main(int argc, char** argv) {
  using namespace saekin::server;
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on the size of files is then like a full disk
  try {
    const auto options =
        read_options({argv + 1, argv + argc}, process_environment(), Machine::inspect(), std::cout);
    if (options) {
      start_logging(options->verbosity);
      options->job == Job::serve ? serve(*options) : run_folder_job(*options, std::cout);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "saekin: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
