#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string_view>

#include "server/execute/executor.h"
#include "server/execute/statistics.h"

namespace saekin::server {

// Feeds the slow log and the hot keys from the requests of one thread.
class RequestWatch {
 public:
  using Clock = std::chrono::steady_clock;

  RequestWatch(const Options& options, Statistics& statistics, const Executor& executor,
               Counters& counters)
      : slow_time_(options.slow_request_time),
        statistics_(statistics),
        executor_(executor),
        counters_(counters) {}

  // Call this with the keys of all the requests that have run.
  void sample(std::span<const storage::Key> keys) {
    while (requests_before_sample_ < keys.size()) {
      const storage::Key& key = keys[requests_before_sample_];
      keys = keys.subspan(requests_before_sample_ + 1);
      take_sample(key);
    }
    requests_before_sample_ -= keys.size();
  }

  bool is_slow(Clock::duration time) const { return time >= slow_time_; }
  void note_slow(Clock::duration time, std::string_view command, const storage::Key& key,
                 size_t requests);

 private:
  void take_sample(const storage::Key& key);

  const Clock::duration slow_time_;
  Statistics& statistics_;
  const Executor& executor_;
  Counters& counters_;
  size_t requests_before_sample_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace saekin::server
