#include "storage/table/shard_set.h"

#include <algorithm>
#include <bit>
#include <mutex>

namespace saekin::storage {
namespace {

// One thread has no lock contention, so its shards only keep the tables' directories small.
constexpr size_t shards_for_one_thread = 32;
// Even an empty shard holds a table page and an open segment, so a small store gets few shards.
constexpr size_t blocks_per_idle_shard = 2;
constexpr size_t blocks_per_shard_min = 60;
// The number of shards is fixed at the start. A limit that is lowered later must leave each shard
// at least this many blocks.
constexpr size_t blocks_per_shard_floor = 8;
// Huge pages avoid most TLB misses, but would multiply the size of a nearly empty server.
constexpr size_t data_blocks_before_huge_pages = 64;

size_t shard_count_for(const ShardSet::Config& config) {
  const size_t most =
      config.reclaiming.threads == 1 ? shards_for_one_thread : size_t{1} << shard_bits_max;
  const size_t affordable = config.memory_bytes / block_bytes / blocks_per_shard_min;
  return std::bit_floor(std::clamp<size_t>(affordable, 1, most));
}

}  // namespace

ShardSet::ShardSet(const Config& config, const Clock& clock)
    : hash_seed_(config.hash_seed),
      shard_count_(shard_count_for(config)),
      clock_(clock),
      pool_(config.memory_bytes, config.memory_bytes_ceiling,
            shard_count_ * blocks_per_idle_shard + data_blocks_before_huge_pages,
            /*spare_blocks=*/config.reclaiming.evict ? 0 : shard_count_),
      quota_(config.memory_bytes),
      reclaimer_(every_shard_, shard_count_, pool_, quota_, config.reclaiming) {
  for (size_t index = 0; index < shard_count_; ++index) {
    const Shard::Identity identity{
        .index = index, .shard_count = shard_count_, .hash_seed = hash_seed_};
    shards_.push_back(std::make_unique<Shard>(identity, pool_, quota_, clock_));
    every_shard_.push_back(shards_.back().get());
  }
}

Shard& ShardSet::add_index_shard() {
  const Shard::Identity identity{
      .index = 0, .shard_count = 1, .hash_seed = hash_seed_, .is_of_index = true};
  index_shards_.push_back(std::make_unique<Shard>(identity, pool_, quota_, clock_));
  return *every_shard_.emplace_back(index_shards_.back().get());
}

void ShardSet::remove_index_shard(Shard& shard) {
  shard.release_memory();
  std::erase(every_shard_, &shard);
  std::erase_if(index_shards_, [&](const auto& each) { return each.get() == &shard; });
}

// Each kind of cache miss has its own loop, so that the TLB misses overlap as well.
[[gnu::flatten]] void ShardSet::prefetch(std::span<const Key> keys) const {
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_bucket(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_item(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).mutex().prefetch();
  }
}

bool ShardSet::walk(Cursor& cursor, const ItemVisitor& visit,
                    bool visits_expired_kept_items) const {
  Shard& shard = *shards_[cursor.shard];
  const std::lock_guard lock(shard.mutex());
  if (!shard.walk(cursor.table, visit, visits_expired_kept_items)) {
    cursor = {.shard = cursor.shard + 1};
  }
  return cursor.shard != shard_count_;
}

Statistics ShardSet::statistics() const {
  Statistics total;
  for (const auto& shard : all()) {
    const std::lock_guard lock(shard->mutex());
    total += shard->statistics();
  }
  return total;
}

uint64_t ShardSet::highest_cas() const {
  uint64_t highest = 0;
  for (Shard* const shard : every_shard_) {
    const std::lock_guard lock(shard->mutex());
    highest = std::max(highest, shard->last_cas());
  }
  return highest;
}

void ShardSet::raise_cas(uint64_t floor) {
  for (Shard* const shard : every_shard_) {
    const std::lock_guard lock(shard->mutex());
    shard->raise_cas(floor);
  }
}

size_t ShardSet::memory_bytes_floor() const {
  return std::max(every_shard_.size() * blocks_per_shard_floor * block_bytes,
                  quota_.used_bytes() * 100 / KeptQuota::percent_of_memory);
}

void ShardSet::set_memory_bytes(size_t bytes) {
  pool_.set_limit(bytes);
  quota_.set_memory_bytes(bytes);
}

}  // namespace saekin::storage
