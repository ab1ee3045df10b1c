#include "storage/store.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "storage/changes.h"
#include "storage/place.h"
#include "storage/shard.h"

namespace saekin::storage {
namespace {

// The table uses a hash's low bits, so the shard is chosen by its high ones.
constexpr unsigned shard_bits_max = 8;
// With no other thread to avoid, shards only keep the table's directories small.
constexpr size_t shards_for_one_thread = 32;
// A shard holds a table page and an open segment however empty it is, so a small store has few.
constexpr size_t blocks_per_idle_shard = 2;
constexpr size_t blocks_per_shard_min = 60;
// The number of shards is fixed, so a limit that is lowered later leaves each less than that.
constexpr size_t blocks_per_shard_floor = 8;
// Huge pages spare most TLB misses, but would multiply the size of a nearly empty server.
constexpr size_t data_blocks_before_huge_pages = 64;

// memcached's header and terminators, which count towards its item size limit.
constexpr size_t memcached_item_overhead_bytes = 59;

constexpr int write_attempts_max = 8;

size_t shard_count(const StoreConfig& config) {
  const size_t most = config.threads == 1 ? shards_for_one_thread : size_t{1} << shard_bits_max;
  const size_t affordable = config.memory_bytes / block_bytes / blocks_per_shard_min;
  return std::bit_floor(std::clamp<size_t>(affordable, 1, most));
}

Shards make_shards(const StoreConfig& config, BlockPool& pool, const Clock& clock) {
  const size_t count = shard_count(config);
  Shards shards;
  for (size_t index = 0; index < count; ++index) {
    const Shard::Identity identity{
        .index = index, .shard_count = count, .hash_seed = config.hash_seed};
    shards.push_back(std::make_unique<Shard>(identity, pool, clock));
  }
  return shards;
}

// For the value and its flags.
size_t room_beside(const Key& key, size_t item_bytes_max) {
  return item_bytes_max - memcached_item_overhead_bytes - key.bytes.size();
}

}  // namespace

Store::Store(const StoreConfig& config)
    : memory_bytes_ceiling_(std::max(config.memory_bytes, config.memory_bytes_ceiling)),
      memory_bytes_(config.memory_bytes),
      item_bytes_max_(config.item_bytes_max),
      evict_(config.evict),
      hash_seed_(config.hash_seed),
      clock_(config.start_time),
      pool_(config.memory_bytes, memory_bytes_ceiling_,
            shard_count(config) * blocks_per_idle_shard + data_blocks_before_huge_pages),
      shards_(make_shards(config, pool_, clock_)),
      reclaimer_(shards_, pool_,
                 {.evict = config.evict,
                  .threads = config.threads,
                  .on_first_eviction = config.on_first_eviction}) {}

// Runs `change` on the key's place. If it finds no memory, makes room with the shard unlocked and
// runs it afresh, since the item may have changed meanwhile.
template <typename Change>
auto Store::change_item(const Key& key, Change change) {
  Shard& shard = shard_of(key);
  std::unique_lock<std::mutex> turn;
  Reservation reservation(pool_);
  const auto try_change = [&] {
    Place place(shard, key, reservation);
    return change(place);
  };
  for (int attempt = 1;; ++attempt) {
    auto result = try_change();
    if (result.outcome != Outcome::no_memory || attempt == write_attempts_max) {
      return result;
    }
    if (!turn) {
      turn = reclaimer_.wait_for_turn(reservation);
    }
    if (!reclaimer_.make_room(shard, reservation)) {
      return result;
    }
  }
}

// Each kind of miss has a loop of its own, so that the walks of the page tables overlap as well.
void Store::prefetch(std::span<const Key> keys) const {
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_slot(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_item(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).mutex().prefetch();
  }
}

LockedItem Store::get(const Key& key) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex());
  Item* const item = shard.find(key);
  if (item != nullptr) {
    shard.note_read(*item);
  }
  return {std::move(lock), item};
}

LockedItem Store::touch(const Key& key, UnixTime expiry) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex());
  Item* const item = shard.find(key);
  if (item != nullptr) {
    shard.note_read(*item);
    shard.set_expiry(*item, expiry);
  }
  return {std::move(lock), item};
}

Fetched Store::fetch(const Key& key, const Fetch& request) {
  return change_item(key, [&](Place& place) { return apply(place, request); });
}

LockedItem Store::peek(const Key& key) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex());
  const Item* const item = shard.find(key);
  return {std::move(lock), item};
}

bool Store::fits(const Key& key, size_t value_bytes, uint32_t flags) const {
  return room_taken(value_bytes, flags) <= room_beside(key, item_bytes_max_);
}

Result Store::write(const Key& key, const Write& request) {
  if (!fits(key, request.contents.value.size(), request.contents.flags)) {
    return refuse_oversized(key, request.mode);
  }
  if (is_concatenation(request.mode)) {
    const size_t room_bytes = room_beside(key, item_bytes_max_);
    return change_item(key, [&](Place& place) { return concatenate(place, request, room_bytes); });
  }
  const Result result = change_item(key, [&](Place& place) { return overwrite(place, request); });
  return result.outcome == Outcome::no_memory ? refuse(key, request.mode, result.outcome) : result;
}

Result Store::refuse_oversized(const Key& key, WriteMode mode) {
  return refuse(key, mode, Outcome::too_large);
}

Result Store::count(const Key& key, const Count& request) {
  return change_item(key, [&](Place& place) { return apply(place, request); });
}

Result Store::remove(const Key& key, std::optional<uint64_t> cas) {
  return change_item(key, [&](Place& place) { return erase(place, cas); });
}

Result Store::invalidate(const Key& key, const Invalidate& request) {
  return change_item(key, [&](Place& place) { return apply(place, request); });
}

bool Store::walk(Cursor& cursor, const Table::Visit& visit) {
  Shard& shard = *shards_[cursor.shard];
  const std::lock_guard lock(shard.mutex());
  if (const std::optional<uint32_t> next = shard.walk(cursor.position, visit)) {
    cursor.position = *next;
  } else {
    cursor = {.shard = cursor.shard + 1};
  }
  return cursor.shard != shards_.size();
}

void Store::flush(UnixTime when) {
  const std::lock_guard lock(control_mutex_);
  flush_at_ = when;
  if (flush_at_ <= now()) {
    flush_now();
  }
}

void Store::advance_clock(TimePoint now) {
  const std::lock_guard lock(control_mutex_);
  if (flush_at_ <= Clock::to_unix_time(now)) {
    flush_now();
  }
  clock_.advance_to(now);
}

size_t Store::memory_bytes_floor() const {
  return std::max(2 * item_bytes_max_, shards_.size() * blocks_per_shard_floor * block_bytes);
}

void Store::set_memory_bytes(size_t bytes) {
  assert(bytes >= memory_bytes_floor() && bytes <= memory_bytes_ceiling_);
  const std::lock_guard lock(control_mutex_);
  pool_.set_limit(bytes);
  memory_bytes_ = bytes;
}

Statistics Store::statistics() const {
  Statistics total;
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex());
    total += shard->statistics();
  }
  return total;
}

Shard& Store::shard_of(const Key& key) const {
  return *shards_[(key.hash >> (64 - shard_bits_max)) & (shards_.size() - 1)];
}

// A cache must not go on serving a value that its client has tried to overwrite.
Result Store::refuse(const Key& key, WriteMode mode, Outcome outcome) {
  if (evict_ && mode == WriteMode::set) {
    static_cast<void>(remove(key));
  }
  return {outcome};
}

// Every shard is locked before any is released, so no client sees a flush half done.
void Store::flush_now() {
  flush_at_ = never;
  std::vector<std::unique_lock<ShardMutex>> locks;
  locks.reserve(shards_.size());
  for (const auto& shard : shards_) {
    locks.emplace_back(shard->mutex());
    shard->flush();
  }
}

}  // namespace saekin::storage
