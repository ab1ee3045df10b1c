#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace saekin::server {

// Each counter has the name of its statistic, and is counted as memcached counts it.
enum class Counter : uint8_t {
  total_connections,
  rejected_connections,
  stalled_connections_closed,
  idle_kicks,
  conn_yields,
  ssl_handshake_errors,
  auth_cmds,
  auth_errors,
  permission_denials,
  slow_requests,
  listen_disabled_num,
  cmd_get,
  cmd_set,
  cmd_flush,
  cmd_touch,
  cmd_meta,
  get_hits,
  get_misses,
  delete_hits,
  delete_misses,
  incr_hits,
  incr_misses,
  decr_hits,
  decr_misses,
  cas_hits,
  cas_misses,
  cas_badval,
  touch_hits,
  touch_misses,
  store_too_large,
  store_no_memory,
  disk_full_refusals,
  batches_ok,
  batches_retried,
  batches_conflict,
  batches_invalid,
  batches_too_large,
  batches_full,
  bytes_read,
  bytes_written,
  total_items,
};

inline constexpr auto counter_names = std::to_array<std::string_view>({
    "total_connections",
    "rejected_connections",
    "stalled_connections_closed",
    "idle_kicks",
    "conn_yields",
    "ssl_handshake_errors",
    "auth_cmds",
    "auth_errors",
    "permission_denials",
    "slow_requests",
    "listen_disabled_num",
    "cmd_get",
    "cmd_set",
    "cmd_flush",
    "cmd_touch",
    "cmd_meta",
    "get_hits",
    "get_misses",
    "delete_hits",
    "delete_misses",
    "incr_hits",
    "incr_misses",
    "decr_hits",
    "decr_misses",
    "cas_hits",
    "cas_misses",
    "cas_badval",
    "touch_hits",
    "touch_misses",
    "store_too_large",
    "store_no_memory",
    "disk_full_refusals",
    "batches_ok",
    "batches_retried",
    "batches_conflict",
    "batches_invalid",
    "batches_too_large",
    "batches_full",
    "bytes_read",
    "bytes_written",
    "total_items",
});
static_assert(counter_names.size() == static_cast<size_t>(Counter::total_items) + 1);

// The counters of one thread. Only that thread adds to them, so an addition needs no locked
// instruction. Any thread may read them.
class alignas(64) Counters {
 public:
  void add(Counter counter, uint64_t amount = 1) {
    std::atomic<uint64_t>& count = counts_[static_cast<size_t>(counter)];
    count.store(count.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  uint64_t read(size_t index) const { return counts_[index].load(std::memory_order_relaxed); }

 private:
  std::array<std::atomic<uint64_t>, counter_names.size()> counts_{};
};

}  // namespace saekin::server
