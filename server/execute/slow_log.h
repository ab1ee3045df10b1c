#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/base/key.h"

namespace saekin::server {

// The latest requests that ran for long. Thread-safe.
class SlowLog {
 public:
  static constexpr size_t entries_max = 128;

  // Pipelined requests are timed in groups. An entry names the one that did the most work.
  struct Entry {
    storage::UnixTime wall_time;
    std::chrono::microseconds duration;
    std::string_view command;  // This is a string literal.
    storage::KeyName key;
    std::string user;
    size_t requests;
  };

  void add(Entry entry) {
    const std::lock_guard lock(mutex_);
    entries_.push_front(std::move(entry));
    if (entries_.size() > entries_max) {
      entries_.pop_back();
    }
  }

  // The newest comes first.
  std::deque<Entry> entries() const {
    const std::lock_guard lock(mutex_);
    return entries_;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace saekin::server
