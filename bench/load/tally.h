#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "bench/load/histogram.h"

namespace saekin::load {

// What one thread has seen, or all of them together.
struct Tally {
  Histogram latency;  // one sample for each finished operation
  uint64_t requests = 0;
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t refused = 0;  // writes that were too large or found no memory
  uint64_t unsent = 0;   // operations that were due, at a fixed rate, when the time ran out
  uint64_t wrong = 0;    // replies that a correct server does not give
  std::string first_wrong;

  void note_wrong(std::string what) {
    if (wrong++ == 0) {
      first_wrong = std::move(what);
    }
  }

  Tally& operator+=(const Tally& other) {
    latency += other.latency;
    requests += other.requests;
    hits += other.hits;
    misses += other.misses;
    refused += other.refused;
    unsent += other.unsent;
    if (wrong == 0) {
      first_wrong = other.first_wrong;
    }
    wrong += other.wrong;
    return *this;
  }
};

}  // namespace saekin::load
