#include "server/execute/request_watch.h"

namespace saekin::server {
namespace {

// A request that was refused can have a key of any length.
bool is_valid(const storage::Key& key) {
  return !key.bytes.empty() && key.bytes.size() <= storage::key_bytes_max;
}

}  // namespace

[[gnu::noinline]] void RequestWatch::note_slow(Clock::duration time, std::string_view command,
                                               const storage::Key& key, size_t requests) {
  counters_.add(Counter::slow_requests);
  statistics_.slow_log().add({.wall_time = executor_.clock().to_wall_time(executor_.now()),
                              .duration = std::chrono::floor<std::chrono::microseconds>(time),
                              .command = command,
                              .key = is_valid(key) ? key.name() : storage::KeyName(),
                              .user = executor_.principal().user,
                              .requests = requests});
}

// The gaps are random, so that a client that repeats a pattern of keys is sampled fairly.
[[gnu::noinline]] void RequestWatch::take_sample(const storage::Key& key) {
  requests_before_sample_ = random_() % (2 * HotKeys::requests_per_sample - 1);
  if (is_valid(key)) {
    statistics_.hot_keys().add_sample(key, executor_.now());
  }
}

}  // namespace saekin::server
