#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "server/server.h"
#include "server/setup/command_line.h"
#include "server/setup/machine.h"

namespace {

void start_logging(int verbosity) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("saekin"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$ %v");
  if (verbosity > 0) {
    spdlog::set_level(verbosity == 1 ? spdlog::level::debug : spdlog::level::trace);
  }
  std::signal(SIGPIPE, SIG_IGN);  // the log's reader may go away
}

}  // namespace

int main(int argc, char** argv) {
  using namespace saekin::server;
  try {
    if (auto options = parse_command_line({argv + 1, argv + argc}, Machine::inspect(), std::cout)) {
      start_logging(options->verbosity);
      serve(std::move(*options));
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "saekin: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
