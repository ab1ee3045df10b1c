#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "storage/base/expiry.h"

namespace saekin::storage {

using TimePoint = std::chrono::sys_time<std::chrono::nanoseconds>;

// Caches the current time, so that requests do not have to read the system clock. Any thread may
// read it, but only one thread at a time may change it.
//
// The time advances steadily, so that setting the wall clock neither expires items nor prolongs
// them. The offset says how far the wall clock has been set since. Every stored time is in this
// clock's time, and a Unix time from or to a client is converted with the offset.
class Clock {
 public:
  explicit Clock(TimePoint now) { advance_to(now); }

  static UnixTime to_unix_time(TimePoint time) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
    return static_cast<UnixTime>(seconds.count());
  }

  void advance_to(TimePoint now) {
    const auto now_nanoseconds = static_cast<uint64_t>(now.time_since_epoch().count());
    if (now_nanoseconds > nanoseconds()) {
      nanoseconds_.store(now_nanoseconds, std::memory_order_relaxed);
      seconds_.store(to_unix_time(now), std::memory_order_relaxed);
    }
  }

  // These two can move the time backwards. Call them only before any item is stored.
  void reset_to(TimePoint time) {
    nanoseconds_ = 0;
    seconds_ = 0;
    advance_to(time);
  }
  // Moves the time by whole seconds, and leaves the wall time as it is.
  void shift_to_offset(int64_t offset) {
    reset_to(time_point() + std::chrono::seconds(this->offset() - offset));
    set_offset(offset);
  }

  // Returns the wall time minus this clock's time, in seconds.
  int64_t offset() const { return offset_.load(std::memory_order_relaxed); }
  void set_offset(int64_t seconds) { offset_.store(seconds, std::memory_order_relaxed); }

  // Converts a client's lifetime, which may be a Unix time, to an expiry.
  UnixTime expiry_after(uint32_t lifetime) const {
    const UnixTime expiry = storage::expiry_after(lifetime, now());
    return lifetime > relative_lifetime_seconds_max ? shifted(expiry, -offset()) : expiry;
  }
  UnixTime to_wall_time(UnixTime time) const { return shifted(time, offset()); }

  TimePoint time_point() const { return TimePoint(std::chrono::nanoseconds(nanoseconds())); }
  UnixTime now() const { return seconds_.load(std::memory_order_relaxed); }
  uint64_t nanoseconds() const { return nanoseconds_.load(std::memory_order_relaxed); }

 private:
  static UnixTime shifted(UnixTime time, int64_t seconds) {
    return time == never ? never
                         : static_cast<UnixTime>(std::clamp<int64_t>(time + seconds, 0, never - 1));
  }

  std::atomic<uint64_t> nanoseconds_{0};
  std::atomic<UnixTime> seconds_{0};
  std::atomic<int64_t> offset_{0};
};

}  // namespace saekin::storage
