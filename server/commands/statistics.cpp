#include "server/commands/statistics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <climits>

#include <fmt/format.h>

#include "server/version.h"

namespace saekin::server {
namespace {

template <typename T>
Stat stat(std::string_view name, const T& value) {
  return {std::string(name), fmt::to_string(value)};
}

std::string seconds_of(const timeval& time) {
  return fmt::format("{}.{:06}", time.tv_sec, time.tv_usec);
}

}  // namespace

Counters& Statistics::add_thread() {
  const std::lock_guard lock(mutex_);
  return threads_.emplace_back();
}

std::optional<std::vector<Stat>> Statistics::report(std::string_view group) {
  const std::lock_guard lock(mutex_);
  if (group.empty()) {
    return general();
  }
  if (group == "settings") {
    return settings();
  }
  if (group == "slabs") {
    return std::vector{stat("total_malloced", store_.memory_bytes_in_use())};
  }
  if (group == "sizes") {
    return std::vector{stat("sizes_status", "disabled")};
  }
  if (group == "items") {
    return std::vector<Stat>{};  // memcached lists slab classes here, and there are none
  }
  if (group == "reset") {
    counts_at_reset_ = sum_counts();
    store_at_reset_ = store_.statistics();
    return std::vector<Stat>{};
  }
  return std::nullopt;
}

Statistics::Counts Statistics::sum_counts() const {
  Counts sums{};
  for (const Counters& counters : threads_) {
    for (size_t index = 0; index < sums.size(); ++index) {
      sums[index] += counters.read(index);
    }
  }
  return sums;
}

std::vector<Stat> Statistics::general() const {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const storage::Statistics stored = store_.statistics();
  std::vector<Stat> stats{
      stat("pid", getpid()),
      stat("uptime", store_.now() - started_at_),
      stat("time", store_.now()),
      stat("version", memcached_version),
      stat("saekin_version", saekin_version),
      stat("pointer_size", sizeof(void*) * CHAR_BIT),
      stat("rusage_user", seconds_of(usage.ru_utime)),
      stat("rusage_system", seconds_of(usage.ru_stime)),
      stat("threads", options_.threads),
      stat("max_connections", options_.connections_max),
      stat("curr_connections", gauges_.connections.load()),
      stat("limit_buffer_bytes", options_.buffer_bytes_max),
      stat("buffer_bytes", gauges_.buffer_bytes.load()),
      stat("limit_maxbytes", options_.memory_bytes),
      stat("bytes", stored.item_bytes),
      stat("curr_items", stored.items),
      stat("evictions", stored.evictions - store_at_reset_.evictions),
      stat("reclaimed", stored.reclaimed - store_at_reset_.reclaimed),
  };
  const Counts counts = sum_counts();
  for (size_t index = 0; index < counts.size(); ++index) {
    stats.push_back(stat(counter_names[index], counts[index] - counts_at_reset_[index]));
  }
  return stats;
}

std::vector<Stat> Statistics::settings() const {
  const bool has_tcp = options_.unix_socket.empty();
  return {
      stat("maxbytes", options_.memory_bytes),
      stat("maxconns", options_.connections_max),
      stat("tcpport", has_tcp ? options_.port : 0),
      stat("udpport", 0),
      stat("domain_socket", has_tcp ? "NULL" : options_.unix_socket),
      stat("verbosity", options_.verbosity),
      stat("evictions", options_.evict ? "on" : "off"),
      stat("num_threads", options_.threads),
      stat("cas_enabled", "yes"),
      stat("binding_protocol", "binary"),
      stat("item_size_max", options_.item_bytes_max),
      stat("flush_enabled", "yes"),
  };
}

}  // namespace saekin::server
