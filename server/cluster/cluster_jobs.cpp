#include "server/cluster/cluster_jobs.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "server/cluster/etcd_client.h"
#include "server/cluster/membership_file.h"
#include "server/cluster/settings.h"
#include "server/network/peer_link.h"
#include "server/setup/process.h"
#include "storage/journal/posix_folder.h"
#include "storage/recovery/verification.h"

namespace saekin::server {
namespace {

using namespace replication;  // NOLINT(google-build-using-namespace)

constexpr std::chrono::seconds time_to_answer{2};
constexpr const char* no_answer = "no answer";

// Sends one request to a node's peer port, and returns its reply.
template <typename Reply>
Reply ask_node(const ClusterOptions& options, const NodeAddress& address, const Message& request) {
  asio::io_context io;
  std::optional<Reply> reply;
  std::string failure = no_answer;
  const auto on_message = [&](const Message& message) {
    if (const Reply* const expected = std::get_if<Reply>(&message)) {
      reply = *expected;
    }
    io.stop();
  };
  const auto on_failure = [&](const std::string& reason) {
    failure += reason.empty() ? "" : ": " + reason;
  };
  const auto link = std::make_shared<PeerLink>(io, PeerLink::Handlers{on_message, on_failure});
  link->send(request);
  link->dial(address.peer_host, address.peer_port,
             options.uses_tls() ? load_peer_tls_context(options) : nullptr, address.node);
  io.run_for(time_to_answer);
  if (!reply) {
    throw std::runtime_error(failure);
  }
  return *reply;
}

EtcdClient::Contents read_cluster(EtcdClient& etcd, const ClusterOptions& options) {
  EtcdClient::Contents contents = etcd.read();
  if (!contents.state) {
    throw std::runtime_error("etcd has no cluster named " + options.name);
  }
  return contents;
}

std::string describe_node(const ClusterOptions& options, const State& state,
                          const NodeAddress& address) {
  const auto member = std::ranges::find(state.in_sync, address.node, &Member::node);
  bool is_in_sync = member != state.in_sync.end();
  std::string condition;
  try {
    const auto report = ask_node<Report>(options, address, Inquiry());
    is_in_sync = is_in_sync && member->token == report.token;
    condition =
        fmt::format("{}, {}{}, term {}, position {}", report.is_leader ? "leader" : "follower",
                    report.is_ready ? "ready" : "not ready", report.is_doubtful ? ", doubtful" : "",
                    report.last_term, report.end);
  } catch (const std::runtime_error& error) {
    condition = error.what();
  }
  return fmt::format("{} at {}:{}: {}, {}\n", address.node, address.peer_host, address.peer_port,
                     is_in_sync ? "in sync" : "not in sync", condition);
}

void print_status(const ClusterOptions& options, std::ostream& out) {
  EtcdClient etcd(options);
  const EtcdClient::Contents cluster = read_cluster(etcd, options);
  const std::optional<State>& state = cluster.state;
  out << fmt::format(
      "cluster {}: term {}, leader {}, {} in sync, {} needed, failover timeout {} s\n",
      options.name, state->term, state->leader.empty() ? "none" : state->leader,
      state->in_sync.size(), state->min_copies,
      std::chrono::duration<double>(state->timeout).count());
  bool has_any_answer = false;
  for (const NodeAddress& address : cluster.nodes) {
    const std::string line = describe_node(options, *state, address);
    has_any_answer |= line.find(no_answer) == std::string::npos;
    out << line << std::flush;
  }
  if (!has_any_answer && !options.uses_tls()) {
    out << "If the nodes use TLS, give --peer-ca, --peer-cert and --peer-key\n";
  }
}

void require_no_leader(const ClusterOptions& options, const EtcdClient::Contents& cluster) {
  const auto leads = [&](const NodeAddress& address) {
    try {
      return ask_node<Report>(options, address, Inquiry()).is_leader;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (const auto leader = std::ranges::find_if(cluster.nodes, leads);
      leader != cluster.nodes.end()) {
    throw std::runtime_error(leader->node + " is running as the leader. Stop all nodes first");
  }
}

const NodeAddress& address_of(const EtcdClient::Contents& cluster, const std::string& node) {
  const auto found = std::ranges::find(cluster.nodes, node, &NodeAddress::node);
  if (found == cluster.nodes.end()) {
    throw std::runtime_error(node.empty() ? "the cluster has no leader"
                                          : "the cluster has no node named " + node);
  }
  return *found;
}

void switch_over(const ClusterOptions& options, std::ostream& out) {
  EtcdClient etcd(options);
  const EtcdClient::Contents cluster = read_cluster(etcd, options);
  const State& state = *cluster.state;
  const NodeAddress& successor = address_of(cluster, options.successor);
  try {
    if (state.leader != successor.node) {
      const auto answer = ask_node<Answer>(options, address_of(cluster, state.leader),
                                           Switchover{state.cluster_id, successor.node});
      if (!answer.refusal.empty()) {
        throw std::runtime_error(answer.refusal);
      }
    }
    for (const Time deadline = boot_time() + 3 * state.timeout; boot_time() < deadline;) {
      if (const auto report = ask_node<Report>(options, successor, Inquiry());
          report.is_leader && report.is_ready) {
        out << fmt::format("{} leads term {}\n", successor.node, report.last_term);
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    throw std::runtime_error("it has not taken over; see --cluster-status");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("cannot switch over to {}: {}", successor.node, error.what()));
  }
}

void set_min_copies(const ClusterOptions& options, std::ostream& out) {
  EtcdClient etcd(options);
  read_cluster(etcd, options);
  etcd.update([&](State& state) {
    if (options.new_min_copies > std::max(state.in_sync.size(), state.min_copies)) {
      throw std::runtime_error(
          fmt::format("the number of nodes in sync is only {}, so the cluster would stop serving",
                      state.in_sync.size()));
    }
    state.min_copies = options.new_min_copies;
  });
  out << fmt::format("a write now needs {} of the nodes\n", options.new_min_copies);
}

// The folder's lock shows that its node is stopped.
void force_leader(const Options& options, std::ostream& out) {
  EtcdClient etcd(options.cluster);
  const EtcdClient::Contents cluster = etcd.read();
  require_no_leader(options.cluster, cluster);
  if (!options.run_as.empty()) {
    become_user(options.run_as);
  }
  const auto folder = storage::open_folder_to_write(options.data_dir);
  const storage::Verification verification = storage::verify_folder(*folder);
  if (!verification.damage.empty() || !verification.is_of_cluster()) {
    throw std::runtime_error(verification.damage.empty()
                                 ? options.data_dir + " holds no cluster's data"
                                 : verification.damage.front());
  }
  MembershipFile file(*folder);
  Membership membership = file.membership();
  membership.cluster_id = verification.history.terms().back().cluster_id;
  membership.is_doubtful = false;

  const bool has_applied_rules = verification.has_applied_rules();
  const Config config = protocol_config_of(options, has_applied_rules);
  const std::optional<State>& old = cluster.state;
  if (!old && !has_applied_rules && digest_of(verification.rules) != config.settings.rules_digest) {
    throw std::runtime_error("give the --rules that the data folder was last started with");
  }
  State next = old.value_or(State{.cluster_id = membership.cluster_id,
                                  .min_copies = config.min_copies,
                                  .timeout = config.timeout,
                                  .format = config.format,
                                  .settings = config.settings});
  if (next.cluster_id != membership.cluster_id) {
    throw std::runtime_error("the data folder belongs to another cluster than the one in etcd");
  }
  const Term highest =
      std::max({next.term, membership.highest_term, verification.history.last_term()});
  if (options.cluster.forced_term <= highest) {
    throw std::runtime_error(fmt::format(
        "give a term above {}, and above those that --check-data prints on the other nodes",
        highest));
  }
  if (has_applied_rules) {
    next.settings.rules_digest = Settings::applied_rules;
  }
  ++next.version;
  next.term = next.settings_term = options.cluster.forced_term;
  next.leader.clear();
  next.in_sync = {{config.node, membership.token}};
  file.save(membership);
  if (!etcd.compare_and_swap(old, next).was_swapped) {
    throw std::runtime_error("the cluster's state has changed meanwhile. Stop all nodes first");
  }
  out << fmt::format(
      "{} is now the only node in sync, and leads when it is started. Writes that it lacks are "
      "lost, and their ids may be issued again. The cluster serves once the number of nodes in "
      "sync is {}\n",
      config.node, next.min_copies);
}

}  // namespace

void run_cluster_job(const Options& options, std::ostream& out) {
  std::signal(SIGPIPE, SIG_IGN);
  switch (options.job) {
    case Job::switchover:
      return switch_over(options.cluster, out);
    case Job::set_min_copies:
      return set_min_copies(options.cluster, out);
    case Job::force_leader:
      return force_leader(options, out);
    default:
      return print_status(options.cluster, out);
  }
}

void check_change_of_rules(const Options& options) {
  const ClusterOptions& own = options.cluster;
  const EtcdClient::Contents cluster = EtcdClient(own).read();
  if (!cluster.state || cluster.state->settings == protocol_config_of(options).settings) {
    return;
  }
  require_no_leader(own, cluster);
  if (std::ranges::count(cluster.state->in_sync, own.node, &Member::node) == 0) {
    throw std::runtime_error("--change-rules needs a node that is in sync; see --cluster-status");
  }
}

void check_readiness(const Options& options) {
  const ClusterOptions& cluster = options.cluster;
  const std::string& host = cluster.peer_listen.host;
  const NodeAddress address{cluster.node, host == ListenAddress::every_address ? "127.0.0.1" : host,
                            cluster.peer_listen.port};
  try {
    if (!ask_node<Report>(cluster, address, Inquiry()).is_ready) {
      throw std::runtime_error("the node is not caught up, or is not in touch with a leader");
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("unhealthy at {} port {}: {}", address.peer_host,
                                         address.peer_port, error.what()));
  }
}

}  // namespace saekin::server
