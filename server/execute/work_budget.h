#pragma once

#include <cstddef>

namespace saekin::server {

// Limits the work of one turn, so that small requests that cause much work cannot hold up the other
// clients of a thread. The request that exceeds the budget still completes.
//
// The unit is about the time to copy one byte, so a whole budget is about a millisecond or less.
class WorkBudget {
 public:
  size_t spent() const { return spent_; }
  bool is_spent() const { return spent_ >= units_per_turn; }

  void charge_copy(size_t bytes) { spent_ += bytes; }
  // A touch journals the whole value if that is short.
  void charge_touch() { spent_ += 512; }
  void charge_json(size_t bytes) { spent_ += 4 * bytes; }
  // A page that is nearly empty may still have skipped many expired entries.
  void charge_page(size_t bytes) { spent_ += 4096 + 16 * bytes; }
  // The bytes are those of the batch and of its result.
  void charge_batch(size_t bytes) { spent_ += 4096 + 32 * bytes; }
  // A step of a walk passes a few hundred items, and most of those are cache misses.
  void charge_walk_step() { spent_ += units_per_turn / 16; }
  void charge_sorted_key() { spent_ += 1024; }
  void spend_all() { spent_ += units_per_turn; }
  void charge_cascade(size_t keys) { spent_ += 256 * keys; }
  void charge_password_check() { spent_ += units_per_turn / 8; }
  // The first SCRAM login of a user derives keys, which takes milliseconds.
  void charge_scram_check() { spend_all(); }

 private:
  static constexpr size_t units_per_turn = size_t{1024} * 1024;

  size_t spent_ = 0;
};

}  // namespace saekin::server
