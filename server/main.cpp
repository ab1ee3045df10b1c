#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "server/cluster/cluster_jobs.h"
#include "server/durability/folder_jobs.h"
#include "server/monitoring/health.h"
#include "server/serve.h"
#include "server/setup/logging.h"
#include "server/setup/process.h"
#include "server/setup/read_options.h"

namespace {

using namespace saekin::server;

// The program's own name is kept only if it is memcached, because that changes the help.
std::vector<std::string> arguments_of(std::vector<std::string> command) {
  if (!command.empty() && std::filesystem::path(command.front()).filename() == "memcached") {
    command.front() = "memcached";
  } else if (!command.empty()) {
    command.erase(command.begin());
  }
  return command;
}

void do_job(const Options& options) {
  start_logging(options.verbosity, options.log_format);
  switch (options.job) {
    case Job::serve:
      return serve(options);
    case Job::ask_health:
      if (options.cluster.is_enabled()) {
        check_readiness(options);
      }
      return check_health(options, std::cout);
    case Job::check:
    case Job::back_up:
    case Job::salvage:
      return run_folder_job(options, std::cout);
    default:
      return run_cluster_job(options, std::cout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  // A write beyond the file size limit then fails, as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<Options> options;
  try {
    fill_standard_descriptors();
    options = read_options(arguments_of({argv, argv + argc}), process_environment(),
                           Machine::inspect(), std::cout);
    if (options) {
      do_job(*options);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    report_failure(error.what(), options ? options->log_format : LogFormat::text);
    return EXIT_FAILURE;
  }
}
