#include "storage/table/reclaimer.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace saekin::storage {
namespace {

// A write cleans this many segments at the normal eviction cost of one credit. After that, the cost
// rises by one with each segment, so that a long run of hot items cannot delay the write for long.
constexpr size_t normal_steps_per_write = 64;
constexpr size_t normal_steps_per_block = 16;

uint8_t credits_lost_after(size_t steps, size_t normal_steps) {
  const size_t steps_over = steps - std::min(steps, normal_steps);
  return static_cast<uint8_t>(1 + std::min<size_t>(steps_over, CreditPolicy::credit_max));
}

// A run of small new items has more credit than a hot item of the typical size. The cost therefore
// rises earlier for items that are still unread, so that they go first.
EvictionCost eviction_cost_after(size_t steps, size_t normal_steps) {
  return {.if_unread = credits_lost_after(steps, normal_steps / 2),
          .if_read = credits_lost_after(steps, normal_steps)};
}

}  // namespace

std::unique_lock<std::mutex> Reclaimer::wait_if_large(const Reservation& reservation) {
  if (reservation.wanted() <= pool_.block_limit() / (4 * policy_.threads)) {
    return {};
  }
  return std::unique_lock(large_write_mutex_);
}

bool Reclaimer::make_room(Shard* writer, Reservation& reservation, ProtectedKeys protected_keys) {
  if (reservation.wanted() + quota_.used_bytes() / block_bytes > pool_.block_limit()) {
    return false;  // The write would not fit even if the whole cache were evicted.
  }
  const size_t normal_steps =
      normal_steps_per_write + normal_steps_per_block * reservation.wanted();
  if (policy_.evict) {
    evict_until_reserved(reservation, normal_steps, protected_keys);
    return true;  // Even if too little was freed, other writes have finished in the meantime.
  }

  for (size_t steps = 0; steps < normal_steps; ++steps) {
    if (reservation.gather()) {
      return true;
    }
    if (!compact_most_wasteful(Shard::costly_waste_class) && !sweep()) {
      break;
    }
  }
  if (writer == nullptr) {
    return reservation.gather();
  }
  // No block is free, but a small hole in the writer's own shard may be enough.
  const std::lock_guard lock(writer->mutex());
  return reservation.gather() || writer->compact(waste_class_of(1));
}

bool Reclaimer::make_room_in_quota() {
  constexpr size_t sweep_steps_max = 64;
  const size_t used_bytes = quota_.used_bytes();
  for (size_t steps = 0; steps < sweep_steps_max && sweep(); ++steps) {
    if (quota_.used_bytes() < used_bytes) {
      return true;
    }
  }
  return false;
}

void Reclaimer::evict_until_reserved(Reservation& reservation, size_t normal_steps,
                                     ProtectedKeys protected_keys) {
  // After this many rounds of the whole memory, only the protected items can be left.
  const size_t steps_max = normal_steps + (CreditPolicy::credit_max + 2) * pool_.block_limit();
  size_t costly_steps = 0;
  for (size_t steps = 0; !reservation.gather() && steps < steps_max; ++steps) {
    if (compact_most_wasteful(Shard::cheap_waste_class)) {
      ++costly_steps;
    } else if (const std::optional<size_t> items =
                   age_oldest(eviction_cost_after(costly_steps, normal_steps), protected_keys)) {
      // The middle of a long value takes no time to pass, so it is no reason to evict hot items.
      costly_steps += *items != 0 ? 1 : 0;
    } else if (!compact_most_wasteful(Shard::costly_waste_class)) {
      // Other writes have reserved all the memory that is not kept. Wait for them to finish.
      for (const auto& shard : shards_) {
        const std::lock_guard lock(shard->mutex());
      }
      return;
    }
  }
}

bool Reclaimer::sweep() {
  std::unique_lock lock(postponed_mutex_);
  std::vector<KeyName> keys = std::exchange(postponed_keys_, {});
  lock.unlock();
  if (keys.empty() && !find_expired(keys)) {
    return false;
  }
  policy_.remove_expired(keys);
  lock.lock();
  std::ranges::move(keys, std::back_inserter(postponed_keys_));
  return true;
}

bool Reclaimer::find_expired(std::vector<KeyName>& keys) {
  const size_t first = next_to_sweep_.load(std::memory_order_relaxed);
  for (size_t index = first; index < first + swept_shards_; ++index) {
    Shard& shard = *shards_[index % swept_shards_];
    const std::lock_guard lock(shard.mutex());
    if (shard.sweep(keys)) {
      next_to_sweep_.store(index + 1, std::memory_order_relaxed);
      return true;
    }
  }
  return false;
}

bool Reclaimer::shrink() {
  if (!pool_.is_over_limit()) {
    return false;
  }
  return pool_.retire_free_block() || compact_most_wasteful(Shard::cheap_waste_class) ||
         (policy_.evict && age_oldest({1, 1}, {})) ||
         compact_most_wasteful(Shard::costly_waste_class);
}

bool Reclaimer::compact_most_wasteful(uint8_t waste_class_min) {
  Shard& shard = **std::ranges::max_element(
      shards_, {}, [](const auto& candidate) { return candidate->worst_waste_class(); });
  if (shard.worst_waste_class() < waste_class_min) {
    return false;
  }
  const std::lock_guard lock(shard.mutex());
  return shard.compact(waste_class_min);
}

std::optional<size_t> Reclaimer::age_oldest(EvictionCost eviction_cost,
                                            ProtectedKeys protected_keys) {
  Shard& shard = **std::ranges::min_element(shards_, {}, [](const auto& candidate) {
    return candidate->allocator(/*kept=*/false).oldest_position();
  });
  std::unique_lock lock(shard.mutex());
  const std::optional<size_t> items = shard.age(eviction_cost, protected_keys);
  const bool has_evicted = shard.statistics().evictions != 0;
  lock.unlock();

  if (has_evicted && policy_.on_first_eviction) {
    std::call_once(first_eviction_, policy_.on_first_eviction);
  }
  return items;
}

}  // namespace saekin::storage
