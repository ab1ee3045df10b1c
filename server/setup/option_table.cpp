#include "server/setup/option_table.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>

#include "server/replication/state.h"
#include "server/setup/cluster_options.h"
#include "server/setup/machine.h"
#include "server/setup/strings.h"
#include "server/setup/values.h"

namespace saekin::server {
namespace {

using Text = std::string_view;

constexpr size_t connections_max = size_t{1} << 24U;
constexpr size_t seconds_max = size_t{1} << 30U;

void add_addresses(Options& options, Text text) {
  std::ranges::copy(parse_addresses(text), std::back_inserter(options.listen));
}

void set_protocols(Options& options, Text text) {
  constexpr std::array choices{Protocols::all, Protocols::text, Protocols::binary};
  options.protocols = choices[parse_choice(text, {"auto", "ascii", "binary"})];
}

void set_bucket(Options& options, Text text) {
  constexpr size_t name_bytes_max = 100;
  const auto is_allowed = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           Text("._%-").find(letter) != Text::npos;
  };
  if (text.empty() || text.size() > name_bytes_max || !std::ranges::all_of(text, is_allowed)) {
    throw std::invalid_argument("a bucket's name is 1 to 100 of A-Z, a-z, 0-9 and . _ % -");
  }
  options.bucket = text;
}

void set_sync_policy(Options& options, Text text) {
  constexpr std::array choices{storage::SyncPolicy::second, storage::SyncPolicy::always};
  options.sync_policy = choices[parse_choice(text, {"second", "always"})];
}

void set_log_format(Options& options, Text text) {
  constexpr std::array choices{LogFormat::text, LogFormat::json};
  options.log_format = choices[parse_choice(text, {"text", "json"})];
}

void add_verbosity(Options& options, Text text) {
  const bool is_number = std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  options.verbosity += is_number ? parse_number(text, 0, 3) : (parse_switch(text) ? 1 : 0);
}

// In memcached, mode 3 requests a certificate only at the first handshake. Saekin allows no
// renegotiation, so mode 3 is the same as mode 2.
void set_verify_mode(Options& options, Text text) {
  using enum ClientCertificates;
  constexpr std::array modes{ignored, checked_if_sent, required, required};
  options.tls.client_certificates = modes[parse_number(text, 0, modes.size() - 1)];
}

void set_tls_version(Options& options, Text text) {
  options.tls.needs_version_1_3 = parse_choice(text, {"2", "3", "tlsv1.2", "tlsv1.3"}) % 2 == 1;
}

void refuse_udp(Options& /*options*/, Text text) {
  if (parse_port(text) != 0) {
    throw std::invalid_argument("UDP is not supported; give 0 or leave the option out");
  }
}

void refuse_key_format(Options& /*options*/, Text text) {
  parse_choice(text, {"pem", "1"});
}

void refuse_memory_file(Options& /*options*/, Text /*text*/) {
  throw std::invalid_argument("a warm restart from a memory file is not supported; see --data-dir");
}

void refuse_prefix_statistics(Options& /*options*/, Text /*text*/) {
  throw std::invalid_argument("statistics by key prefix are not supported");
}

// Does nothing. read_options() finds these options by name and handles them itself.
void handled_by_reader(Options& /*options*/, Text /*text*/) {}

// clang-format off
constexpr auto option_table = std::to_array<Option>({
    {"l", "listen", "ADDRESS", "Addresses, each with an optional :PORT; * is all (default: loopback)",
     add_addresses},
    {"p", "port", "PORT", "TCP port; 0 takes any free one (default: 11211)",
     [](Options& o, Text text) { o.port = text == "-1" ? 0 : parse_port(text); }},
    {"s", "unix-socket", "PATH", "Listen on a Unix socket, and not on TCP",
     [](Options& o, Text text) { o.unix_socket = text; }},
    {"a", "unix-mask", "MODE", "The socket's permissions, in octal (default: 700)",
     [](Options& o, Text text) { o.unix_mask = parse_permissions(text); }},
    {"c", "conn-limit", "COUNT", "Most connections at once (default: 1024)",
     [](Options& o, Text text) { o.connections_max = parse_number(text, 1, connections_max); }},
    {"b", "listen-backlog", "COUNT", "Most connections waiting to be accepted (default: 4096)",
     [](Options& o, Text text) { o.backlog = static_cast<int>(parse_number(text, 0, connections_max)); }},
    {"", "idle-timeout", "SECONDS", "Close a connection that is silent this long (default: 0, never)",
     [](Options& o, Text text) { o.idle_seconds_max = parse_number(text, 0, seconds_max); }},
    {"B", "protocol", "NAME", "ascii, binary or auto (default: auto)",
     set_protocols},
    {"", "bucket", "NAME", "The bucket that Couchbase clients open (default: default)",
     set_bucket},
    {"", "collections", "LIST", "Create each SCOPE.COLLECTION if missing; =SECONDS sets its maxTTL",
     [](Options& o, Text text) { o.collections = parse_collections(text); }},
    {"", "advertise-port", "PORT", "The port that they are told to use (default: the one they reached)",
     [](Options& o, Text text) { o.advertised_port = parse_number(text, 1, UINT16_MAX); }},

    {"m", "memory-limit", "MIB", "Memory for items (default: 70% of the container's limit, else a quarter of RAM)",
     [](Options& o, Text text) { o.memory_bytes = parse_memory(text); }},
    {"I", "max-item-size", "SIZE", "Largest item, in bytes, k or m (default: 1m)",
     [](Options& o, Text text) { o.item_bytes_max = parse_item_limit(text); }},
    {"M", "disable-evictions", "", "Refuse writes when memory is full, and evict nothing",
     [](Options& o, Text text) { o.evict = !parse_switch(text); }},
    {"", "buffer-limit", "MIB", "Memory for unfinished requests and unsent replies (default: 64, or 4 times -I)",
     [](Options& o, Text text) { o.buffer_bytes_max = parse_memory(text); }},

    {"", "rules", "FILE", "Keep the sequences, records and lookups that this TOML file declares",
     [](Options& o, Text text) { o.rules_file = text; }},
    {"", "check-rules", "FILE", "Check a rules file, and exit",
     handled_by_reader},

    {"", "data-dir", "DIR", "Keep every write in this folder, and load it at the start",
     [](Options& o, Text text) { o.data_dir = text; }},
    {"", "fsync", "WHEN", "Sync it each second, or always before replying (default: second)",
     set_sync_policy},
    {"", "drop-rules", "", "Start even without a rule that the folder was written under",
     [](Options& o, Text text) { o.may_drop_rules = parse_switch(text); }},
    {"", "check-data", "DIR", "Verify a data folder, and exit",
     handled_by_reader},
    {"", "backup-to", "NEW_DIR", "Copy the data folder, even while it is in use, and exit",
     handled_by_reader},
    {"", "salvage-to", "NEW_DIR", "Copy what precedes any damage in the data folder, and exit",
     handled_by_reader},

    {"", "cluster", "NAME", "Be a node of this cluster, with replicas and failover",
     [](Options& o, Text text) { o.cluster.name = parse_cluster_name(text); }},
    {"", "node", "NAME", "This node's name in the cluster",
     [](Options& o, Text text) { o.cluster.node = parse_cluster_name(text); }},
    {"", "cluster-init", "", "Create the cluster from this node's data, unless it exists",
     [](Options& o, Text text) { o.cluster.creates = parse_switch(text); }},
    {"", "min-copies", "COUNT", "Nodes that must hold a write; set at creation (default: 2)",
     [](Options& o, Text text) { o.cluster.min_copies = parse_number(text, 1, replication::nodes_max); }},
    {"", "failover-timeout", "SECONDS", "Silence after which a leader is replaced; set at creation (default: 2)",
     [](Options& o, Text text) { o.cluster.failover_timeout = parse_failover_timeout(text); }},
    {"", "replica-port", "PORT", "Serve reads that may be stale on this port of the same addresses",
     [](Options& o, Text text) { o.cluster.replica_port = parse_number(text, 1, UINT16_MAX); }},
    {"", "replica-backlog", "MIB", "Old journals to keep for absent followers (default: 1024)",
     [](Options& o, Text text) { o.cluster.backlog_bytes = text == "0" ? 0 : parse_memory(text); }},
    {"", "change-rules", "", "Give a stopped cluster this node's rules, -I and -M",
     [](Options& o, Text text) { o.cluster.changes_rules = parse_switch(text); }},
    {"", "etcd", "URLS", "etcd's client URLs, joined by commas",
     [](Options& o, Text text) { o.cluster.etcd_urls = parse_etcd_urls(text); }},
    {"", "etcd-auth-file", "FILE", "Log in to etcd with this user:password line",
     [](Options& o, Text text) { o.cluster.etcd_auth_file = text; }},
    {"", "etcd-ca", "FILE", "The authorities that sign etcd's certificates",
     [](Options& o, Text text) { o.cluster.etcd_ca_file = text; }},
    {"", "etcd-cert", "FILE", "The client certificate for etcd",
     [](Options& o, Text text) { o.cluster.etcd_cert_file = text; }},
    {"", "etcd-key", "FILE", "Its private key",
     [](Options& o, Text text) { o.cluster.etcd_key_file = text; }},
    {"", "peer-listen", "ADDRESS", "Where other nodes connect (default: 127.0.0.1:11311)",
     [](Options& o, Text text) { o.cluster.peer_listen = parse_peer_address(text); }},
    {"", "peer-advertise", "ADDRESS", "The address that they are told to use (default: --peer-listen)",
     [](Options& o, Text text) { o.cluster.peer_advertise = parse_peer_address(text); }},
    {"", "advertise-host", "HOST", "The host that Couchbase clients are told to use (default: that of --peer-advertise)",
     [](Options& o, Text text) { o.cluster.advertised_host = text; }},
    {"", "peer-ca", "FILE", "The authorities that sign the nodes' certificates",
     [](Options& o, Text text) { o.cluster.peer_ca_file = text; }},
    {"", "peer-cert", "FILE", "This node's certificate, which has its name",
     [](Options& o, Text text) { o.cluster.peer_cert_file = text; }},
    {"", "peer-key", "FILE", "Its private key, if that is in another file",
     [](Options& o, Text text) { o.cluster.peer_key_file = text; }},
    {"", "peer-insecure", "", "Allow nodes to connect beyond loopback without TLS",
     [](Options& o, Text text) { o.cluster.is_insecure = parse_switch(text); }},
    {"", "cluster-status", "", "Describe the cluster and its nodes, and exit",
     handled_by_reader},
    {"", "switchover", "NODE", "Make this node the leader, and exit",
     [](Options& o, Text text) { o.cluster.successor = parse_cluster_name(text); }},
    {"", "set-min-copies", "COUNT", "Change the cluster's --min-copies, and exit",
     [](Options& o, Text text) { o.cluster.new_min_copies = parse_number(text, 1, replication::nodes_max); }},
    {"", "force-leader", "TERM", "Make this stopped node the only member, which can lose writes, and exit",
     [](Options& o, Text text) { o.cluster.forced_term = parse_number(text, 1, INT32_MAX); }},

    {"Y", "auth-file", "FILE", "Require a login from this list of user:password lines",
     [](Options& o, Text text) { o.login.users_file = text; }},
    {"S", "enable-sasl", "", "Require a login from the list that MEMCACHED_SASL_PWDB names",
     [](Options& o, Text text) { o.login.sasl = parse_switch(text); }},
    {"", "rights", "FILE", "Limit the users that this TOML file lists",
     [](Options& o, Text text) { o.login.rights_file = text; }},
    {"F", "disable-flush-all", "", "Refuse to flush",
     [](Options& o, Text text) { o.allows_flush = !parse_switch(text); }},
    {"X", "disable-dumping", "", "Refuse to list keys",
     [](Options& o, Text text) { o.allows_listing = !parse_switch(text); }},
    {"A", "enable-shutdown", "", "Obey the shutdown command",
     [](Options& o, Text text) { o.allows_shutdown = parse_switch(text); }},

    {"Z", "enable-ssl", "", "Serve TLS, except on a Unix socket or an address behind notls:",
     [](Options& o, Text text) { o.tls.enabled = parse_switch(text); }},
    {"", "ssl-chain-cert", "FILE", "The server's certificate and its chain, in PEM",
     [](Options& o, Text text) { o.tls.chain_file = text; }},
    {"", "ssl-key", "FILE", "Its private key, if that is in another file",
     [](Options& o, Text text) { o.tls.key_file = text; }},
    {"", "ssl-verify-mode", "MODE", "Client certificates: 0 ignored, 1 checked if sent, 2 required (default: 0)",
     set_verify_mode},
    {"", "ssl-ca-cert", "FILE", "The authorities that sign them",
     [](Options& o, Text text) { o.tls.authorities_file = text; }},
    {"", "ssl-min-version", "VERSION", "tlsv1.2 or tlsv1.3 (default: tlsv1.2)",
     set_tls_version},
    {"", "ssl-ciphers", "LIST", "OpenSSL's cipher list, for TLS 1.2",
     [](Options& o, Text text) { o.tls.ciphers = text; }},
    {"", "ssl-session-cache", "", "Let clients resume TLS sessions",
     [](Options& o, Text text) { o.tls.resumes_sessions = parse_switch(text); }},
    {"", "ssl-handshake-timeout", "SECONDS", "Close a connection whose handshake takes longer (default: 10)",
     [](Options& o, Text text) { o.tls.handshake_seconds_max = parse_number(text, 1, seconds_max); }},

    {"t", "threads", "COUNT", "Worker threads (default: one for each usable core)",
     [](Options& o, Text text) { o.threads = parse_number(text, 1, threads_max); }},
    {"u", "user", "NAME", "User to become when started as root",
     [](Options& o, Text text) { o.run_as = text; }},
    {"d", "daemon", "", "Go into the background once listening",
     [](Options& o, Text text) { o.daemon = parse_switch(text); }},
    {"P", "pidfile", "FILE", "Keep the process id in this file",
     [](Options& o, Text text) { o.pid_file = text; }},
    {"r", "enable-coredumps", "", "Raise the limit on core files",
     [](Options& o, Text text) { o.core_dumps = parse_switch(text); }},
    {"v", "verbose", "", "Log clients' mistakes; given twice, every connection too",
     add_verbosity},
    {"", "log-format", "FORMAT", "text, or json for an object on each line (default: text)",
     set_log_format},
    {"", "slow-request", "MICROS", "Note a request that runs this long in the slow log (default: 1000)",
     [](Options& o, Text text) { o.slow_request_time = std::chrono::microseconds(parse_number(text, 1, INT32_MAX)); }},
    {"", "metrics-port", "PORT", "Serve Prometheus's /metrics on this port of the same addresses",
     [](Options& o, Text text) { o.metrics.port = parse_number(text, 1, UINT16_MAX); }},
    {"", "metrics-tls", "", "Require TLS on the metrics port, with the certificate of -Z",
     [](Options& o, Text text) { o.metrics.requires_tls = parse_switch(text); }},
    {"", "metrics-login", "", "Require one of the server's logins on the metrics port",
     [](Options& o, Text text) { o.metrics.requires_login = parse_switch(text); }},
    {"", "health", "", "Exit with 0 if the server that the other options describe answers",
     [](Options& o, Text text) { o.job = parse_switch(text) ? Job::ask_health : Job::serve; }},
    {"o", "extended", "LIST", "memcached's extended options, such as idle_timeout=60,ssl_key=FILE",
     handled_by_reader},
    {"", "config", "FILE", "Read options from this file of name = value lines",
     handled_by_reader},

    {"U", "udp-port", "PORT", "", refuse_udp},
    {"e", "memory-file", "FILE", "", refuse_memory_file},
    {"D", "stat-key-prefix", "CHARACTER", "", refuse_prefix_statistics},
    {"", "ssl-keyformat", "FORMAT", "", refuse_key_format},

    {"f", "slab-growth-factor", "FACTOR", "", nullptr},
    {"n", "slab-min-size", "BYTES", "", nullptr},
    {"R", "max-reqs-per-event", "COUNT", "", nullptr},
    {"N", "napi-ids", "COUNT", "", nullptr},
    {"k", "lock-memory", "", "", nullptr},
    {"L", "enable-largepages", "", "", nullptr},
    {"C", "disable-cas", "", "", nullptr},
    {"W", "disable-watch", "", "", nullptr},
    {"", "logfile", "FILE", "", nullptr},  // Debian's memcached.conf contains this option.
});
// clang-format on

}  // namespace

std::span<const Option> all_options() {
  return option_table;
}

const Option* find_option(std::string_view name) {
  std::string spelled = to_lower(name);
  std::ranges::replace(spelled, '_', '-');
  const auto* const found = std::ranges::find(option_table, spelled, &Option::name);
  return found != option_table.end() ? found : nullptr;
}

}  // namespace saekin::server
