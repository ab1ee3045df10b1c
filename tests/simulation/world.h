// A simulated cluster. The real protocol code runs on each Machine, against a network, an etcd and
// disks that exist only here. One seed decides everything, so any run can be repeated.

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "server/replication/state.h"

namespace saekin::simulation {

using namespace server::replication;
using namespace std::chrono_literals;

inline constexpr Time timeout = 2s;

// The cluster has broken a promise.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs events in the order of their true time.
class Timeline {
 public:
  explicit Timeline(uint64_t seed) : random_(seed) {}

  Time now() const { return now_; }
  void at(Time time, std::function<void()> event) { events_.emplace(time, std::move(event)); }
  void after(Time delay, std::function<void()> event) { at(now_ + delay, std::move(event)); }
  void run_for(Time duration) {
    const Time end = now_ + duration;
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    now_ = end;
  }

  uint64_t random() { return random_(); }
  uint64_t below(uint64_t count) { return random_() % count; }
  bool chance(uint64_t per_thousand) { return below(1000) < per_thousand; }
  Time up_to(Time limit) { return Time(below(static_cast<uint64_t>(limit.count()) + 1)); }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 random_;
  Time now_{};
  std::multimap<Time, std::function<void()>> events_;
};

// How badly the world behaves. Each run has its own mixture, so that rare combinations are common
// in some runs. The chances are per thousand.
struct Weather {
  Time latency_max = 2ms;
  uint64_t lost_messages = 0;
  uint64_t repeated_messages = 0;
  uint64_t late_swaps = 0;
  uint64_t stale_reads = 0;
  uint64_t faults_after_swap = 0;
  size_t entries_per_message = 100;
};

// A position in a simulated journal is a number of entries.
struct Entry {
  uint64_t id;  // This is random.
  uint64_t term;
  uint64_t cluster_id;
};
using Entries = std::vector<Entry>;

// Knows what clients have been told, and checks every later reply against that.
class Oracle {
 public:
  // A leader with this journal replies to a request that depends on its first `count` entries.
  void note_reply(const Entries& journal, size_t count, bool is_synced) {
    if (acknowledged_in(journal) != acknowledged_.size()) {
      throw Violation("a reply does not reflect an acknowledged write");
    }
    while (acknowledged_.size() < count) {
      acknowledged_.push_back(journal[acknowledged_.size()].id);
    }
    synced_ = is_synced ? std::max(synced_, count) : synced_;
  }

  size_t acknowledged_entries() const { return acknowledged_.size(); }
  // Returns how many of the acknowledged entries the journal starts with.
  size_t acknowledged_in(const Entries& journal) const {
    const auto difference = std::ranges::mismatch(acknowledged_, journal, {}, {}, &Entry::id);
    return static_cast<size_t>(difference.in1 - acknowledged_.begin());
  }
  // Every member has lost power. An entry may be lost if it was not synced, and none of them has
  // it.
  void forgive_all_but(size_t surviving) {
    acknowledged_.resize(std::min(acknowledged_.size(), std::max(surviving, synced_)));
  }

 private:
  std::vector<uint64_t> acknowledged_;
  size_t synced_ = 0;
};

}  // namespace saekin::simulation
