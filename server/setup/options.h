#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/journal/sync_policy.h"
#include "storage/schema/collections.h"
#include "storage/schema/schema.h"

namespace saekin::server {

inline constexpr size_t mebibyte = size_t{1024} * 1024;

// One connection may hold both a request and a reply of the maximum size, and each of the two
// buffers may have spare capacity.
inline constexpr size_t items_buffered_min = 4;

struct ListenAddress {
  static constexpr const char* every_address = "*";

  std::string host;  // A host name, an IP address, every_address, or empty for loopback.
  std::optional<uint16_t> port{};
  bool without_tls = false;

  bool operator==(const ListenAddress&) const = default;
};

// `text` includes the meta protocol.
enum class Protocols : uint8_t { all, text, binary };

// The sources of user accounts. Users from all the given sources are merged into one list.
struct LoginOptions {
  std::string users_file{};
  bool sasl = false;
  std::string sasl_file{};  // User names in this file may end in @HOST.
  std::string user{};
  std::string password{};
  std::string rights_file{};

  bool is_required() const { return sasl || !users_file.empty() || !user.empty(); }
};

enum class ClientCertificates : uint8_t { ignored, checked_if_sent, required };

struct TlsOptions {
  bool enabled = false;
  std::string chain_file;
  std::string key_file;  // This is needed only if chain_file does not contain the key.
  std::string authorities_file;
  ClientCertificates client_certificates = ClientCertificates::ignored;
  std::string ciphers;
  std::optional<bool> needs_version_1_3;  // If this is not set, the system's policy may require it.
  bool resumes_sessions = false;
  uint32_t handshake_seconds_max = 10;
};

enum class LogFormat : uint8_t { text, json };

enum class Job : uint8_t {
  serve,
  ask_health,
  // These operate on the data folder.
  check,
  back_up,
  salvage,
  // These operate on a cluster.
  cluster_status,
  switchover,
  set_min_copies,
  force_leader,
};

inline constexpr uint16_t default_peer_port = 11311;

struct HostAndPort {
  std::string host;
  uint16_t port = 0;
};

struct Url {
  bool uses_tls = false;
  std::string authority;  // This is the host and the port, as they were written.
  HostAndPort address;

  std::string text() const { return (uses_tls ? "https://" : "http://") + authority; }
};

struct ClusterOptions {
  std::string name;  // If this is empty, the server is a single node.
  std::string node;
  bool creates = false;
  bool changes_rules = false;
  size_t min_copies = 2;
  std::chrono::milliseconds failover_timeout{2000};
  uint64_t backlog_bytes = uint64_t{1024} * mebibyte;
  std::optional<uint16_t> replica_port;

  std::vector<Url> etcd_urls;
  std::string etcd_auth_file;
  std::string etcd_ca_file;
  std::string etcd_cert_file;
  std::string etcd_key_file;

  HostAndPort peer_listen{"127.0.0.1", default_peer_port};
  HostAndPort peer_advertise;
  std::string advertised_host;
  std::string peer_ca_file;
  std::string peer_cert_file;
  std::string peer_key_file;
  bool is_insecure = false;

  // These are the arguments of the jobs.
  std::string successor;
  size_t new_min_copies = 0;
  uint32_t forced_term = 0;

  bool is_enabled() const { return !name.empty(); }
  bool uses_tls() const { return !peer_cert_file.empty(); }
};

struct MetricsOptions {
  std::optional<uint16_t> port;
  bool requires_tls = false;
  bool requires_login = false;
};

// The server's configuration. docs/options.md describes each member.
struct Options {
  Job job = Job::serve;

  std::vector<ListenAddress> listen;
  uint16_t port = 11211;
  std::string unix_socket;  // If this is set, the server does not listen on TCP.
  uint32_t unix_mask = 0700;
  int backlog = 4096;
  size_t connections_max = 1024;
  uint32_t idle_seconds_max = 0;  // 0 means no timeout.
  Protocols protocols = Protocols::all;

  std::string bucket = "default";
  std::vector<storage::DeclaredCollection> collections;
  std::optional<uint16_t> advertised_port;

  size_t memory_bytes = 64 * mebibyte;
  size_t memory_bytes_ceiling = 0;  // The highest limit that cache_memlimit may set.
  size_t machine_memory_bytes = 0;  // The memory of the machine, or of the container.
  size_t item_bytes_max = mebibyte;
  size_t buffer_bytes_max = 64 * mebibyte;
  bool evict = true;

  std::string rules_file;
  storage::Schema rules;

  std::string data_dir;  // If this is empty, nothing is stored on disk.
  storage::SyncPolicy sync_policy = storage::SyncPolicy::second;
  bool may_drop_rules = false;
  std::string copy_dir;  // The destination of a backup or a salvage.
  ClusterOptions cluster;

  LoginOptions login;
  TlsOptions tls;
  bool allows_flush = true;
  bool allows_listing = true;
  bool allows_shutdown = false;

  size_t threads = 1;
  std::string run_as;
  bool daemon = false;
  std::string pid_file;
  std::string port_file;
  bool core_dumps = false;
  size_t verbosity = 0;
  std::chrono::microseconds slow_request_time{1000};
  LogFormat log_format = LogFormat::text;
  MetricsOptions metrics;

  // These lists are only logged at startup.
  std::vector<std::string> ignored_options;
  std::vector<std::string> ignored_arguments;
  std::vector<std::string> unknown_variables;
};

}  // namespace saekin::server
