#pragma once

#include <atomic>
#include <cstdint>

namespace saekin::storage {

// Sets the number to `floor`, unless it is higher already.
inline void raise_to(std::atomic<uint64_t>& number, uint64_t floor) {
  uint64_t current = number;
  while (current < floor && !number.compare_exchange_weak(current, floor)) {
  }
}

}  // namespace saekin::storage
