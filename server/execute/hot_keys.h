#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "storage/base/expiry.h"
#include "storage/base/key.h"

namespace saekin::server {

// Finds the keys with the most requests in the last 5 to 10 seconds, from a sample of the requests.
// Thread-safe.
//
// It uses the summary of Misra and Gries, which finds every key that has over 1/64 of the samples.
// A count can be too low by that share, and is never too high.
class HotKeys {
 public:
  static constexpr uint32_t requests_per_sample = 256;
  static constexpr size_t reported_max = 16;

  struct Rate {
    storage::KeyName key;
    uint64_t requests_per_second;
  };

  void add_sample(const storage::Key& key, storage::UnixTime now);
  // The hottest comes first.
  std::vector<Rate> hottest(storage::UnixTime now);

 private:
  static constexpr size_t candidates_max = 64;
  static constexpr uint32_t window_seconds = 5;

  // A slot whose count is 0 is free.
  struct Window {
    std::array<uint64_t, candidates_max> hashes{};
    std::array<uint32_t, candidates_max> counts{};
    std::array<storage::KeyName, candidates_max> keys{};
  };

  void advance_to(storage::UnixTime now);

  std::mutex mutex_;
  uint32_t window_number_ = 0;
  Window current_;
  Window previous_;
};

}  // namespace saekin::server
