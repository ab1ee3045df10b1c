#include "server/start_log.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/setup/rules_file.h"
#include "server/setup/version.h"
#include "storage/base/unicode.h"

namespace saekin::server {

void write_port_file(const std::string& path, const std::deque<Listener>& listeners) {
  const std::string partial_path = path + ".lck";
  std::ofstream file(partial_path);
  for (const Listener& listener : listeners) {
    if (listener.port() != 0) {
      file << (listener.host()->is_v4() ? "TCP INET: " : "TCP INET6: ") << listener.port() << '\n';
    }
  }
  file.close();
  std::error_code error;
  std::filesystem::rename(partial_path, path, error);
  if (!file || error) {
    spdlog::warn("cannot write the ports to {}", path);
  }
}

void log_start(const Options& options, const std::deque<Listener>& listeners,
               bool has_applied_rules) {
  if (!options.ignored_options.empty()) {
    spdlog::info("these options of memcached's have no effect here: {}",
                 fmt::join(options.ignored_options, ", "));
  }
  for (const std::string& argument : options.ignored_arguments) {
    spdlog::warn("ignoring {} on the command line, as memcached would", storage::quote(argument));
  }
  if (options.memory_bytes > options.machine_memory_bytes) {
    spdlog::warn("-m is {} MiB, but this machine or container has only {} MiB",
                 options.memory_bytes / mebibyte, options.machine_memory_bytes / mebibyte);
  }
  if (!options.unknown_variables.empty()) {
    spdlog::warn("these variables match no option: {}", fmt::join(options.unknown_variables, ", "));
  }
  if (!options.login.is_required() && !std::ranges::all_of(listeners, &Listener::is_local)) {
    spdlog::warn(
        "listening beyond loopback with no login: whoever can connect can read and change every "
        "item. Give -Y FILE, or SAEKIN_USER and SAEKIN_PASSWORD");
  }

  if (!options.tls.authorities_file.empty() &&
      options.tls.client_certificates == ClientCertificates::ignored) {
    spdlog::warn("ssl_ca_cert has no effect: no client is checked until ssl_verify_mode is given");
  }
  if (!options.rules.empty() && !has_applied_rules) {
    spdlog::info("rules from {}: {}", options.rules_file, summarise(options.rules));
    if (options.data_dir.empty()) {
      spdlog::warn(
          "rules without --data-dir: a restart loses every record, and sequences start again");
    }
  }

  std::vector<std::string> addresses;
  addresses.reserve(listeners.size());
  for (const Listener& listener : listeners) {
    addresses.push_back(listener.address() + (listener.uses_tls() ? " (TLS)" : ""));
  }
  spdlog::info("saekin {} listening on {}{}", saekin_version, fmt::join(addresses, ", "),
               options.login.is_required() ? "; login required" : "");
  spdlog::info(
      "limits: memory {} MiB ({} when full), item size {} bytes, buffers {} MiB, "
      "connections {}, threads {}",
      options.memory_bytes / mebibyte, options.evict ? "evicts" : "refuses writes",
      options.item_bytes_max, options.buffer_bytes_max / mebibyte, options.connections_max,
      options.threads);
}

}  // namespace saekin::server
