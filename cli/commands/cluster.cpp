#include <optional>
#include <sstream>
#include <stdexcept>

#include "cli/commands/commands.h"
#include "server/cluster/cluster_jobs.h"
#include "server/setup/read_options.h"

namespace saekin::cli {

// The job reads the server's own options, so a node's config file and variables work here too.
ExitCode run(const Context& /*context*/, const ClusterJob& job) {
  std::ostringstream report;
  const std::optional<server::Options> options = server::read_options(
      job.server_flags, server::process_environment(), server::Machine::inspect(), report);
  std::optional<std::string> failure;
  try {
    if (options) {
      server::run_cluster_job(*options, report);
    }
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  print_exactly(printable_lines(report.str()));
  if (failure) {
    throw Failure(ExitCode::refused, *failure);
  }
  return ExitCode::success;
}

}  // namespace saekin::cli
