#include "server/serve.h"

#include <malloc.h>

#include <csignal>
#include <optional>

#include <spdlog/spdlog.h>

#include "server/cluster/cluster_jobs.h"
#include "server/server.h"
#include "server/setup/daemon.h"
#include "server/setup/process.h"
#include "server/start_log.h"

namespace saekin::server {
namespace {

// Each client needs one descriptor, or two if it is relayed, and each event loop three. The rest
// are for listeners, files, signals and requests for metrics.
size_t descriptors_needed(const Options& options) {
  const size_t for_cluster =
      options.cluster.is_enabled() ? options.connections_max + 2 * PeerNetwork::links_max : 0;
  return options.connections_max + 3 * options.threads + 80 + for_cluster;
}

}  // namespace

void serve(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);  // A client or the reader of the log may disconnect.
  Server::defer_signals();
  mallopt(M_ARENA_MAX, 4);           // Each arena keeps freed memory, and few requests allocate.
  Credentials credentials(options);  // This comes first, while root can still read its files.
  if (options.cluster.changes_rules) {
    check_change_of_rules(options);
  }
  const size_t descriptors_wanted = descriptors_needed(options);
  const size_t descriptors = raise_descriptor_limit(descriptors_wanted);
  if (!options.run_as.empty()) {
    become_user(options.run_as);
  }
  if (options.core_dumps) {
    allow_core_dumps();
  }
  std::optional<Daemon> daemon;
  if (options.daemon) {
    daemon.emplace();
  }

  std::optional<PidFile> pid_file;  // It is removed only after the server has stopped.
  ClusterView cluster_view;
  std::optional<Server> server(std::in_place, options, credentials, cluster_view);
  if (!options.pid_file.empty()) {
    pid_file.emplace(options.pid_file);
  }
  if (descriptors < descriptors_wanted) {
    spdlog::warn("-c needs {} open files, but the system allows {}; further clients will wait",
                 descriptors_wanted, descriptors);
  }
  if (!options.port_file.empty()) {
    write_port_file(options.port_file, server->listeners());
  }
  log_start(server->options(), server->listeners(), server->has_applied_rules());
  if (daemon) {
    daemon->detach(options.verbosity != 0);
  }

  // A node of a cluster starts afresh when it has cut or replaced what it had loaded.
  while (server->run() == Server::Ending::must_reload) {
    Options settled = server->options();
    settled.cluster.changes_rules = false;
    server.reset();
    server.emplace(settled, credentials, cluster_view);
  }
}

}  // namespace saekin::server
