// The members of Shard that free memory: compaction, eviction and the search for expired items.

#include <algorithm>
#include <array>
#include <span>

#include "storage/table/item_layout.h"
#include "storage/table/shard.h"

namespace saekin::storage {
namespace {

constexpr size_t items_per_segment_max = block_bytes / padded(sizeof(Item) + 1);
constexpr size_t segments_skipped_per_sweep_max = 256;

template <typename Visit>
void for_each_item(const Segment& segment, Visit visit) {
  segment.for_each_chunk([&](Chunk& chunk) {
    if (chunk.kind == ChunkKind::item) {
      visit(static_cast<Item&>(chunk));
    }
  });
}

// Continues the allocator's walk. Returns the next segment that may hold an expired item, or null
// if it meets none in this step.
Segment* next_due_segment(SegmentAllocator& allocator, UnixTime now) {
  for (size_t skipped = 0; skipped < segments_skipped_per_sweep_max && allocator.walking();
       ++skipped) {
    if (Segment& segment = allocator.walk(); segment.earliest_expiry <= now) {
      return &segment;
    }
  }
  return nullptr;
}

// The expired items still count towards the segment's earliest expiry. If they cannot be removed
// now, the next sweep therefore finds them again.
void list_expired(Segment& segment, UnixTime now, std::vector<KeyName>& expired_keys) {
  UnixTime earliest_expiry = never;
  for_each_item(segment, [&](const Item& item) {
    earliest_expiry = std::min(earliest_expiry, UnixTime{item.expiry});
    if (item.expiry <= now) {
      expired_keys.push_back(item.name());
    }
  });
  segment.earliest_expiry = earliest_expiry;
}

}  // namespace

bool Shard::compact(uint8_t waste_class_min) {
  const UnixTime now = clock_.now();
  if (kept_waste_class() >= std::max(waste_class_min, cache_allocator_.worst_waste_class())) {
    return compact(kept_allocator_, kept_allocator_.worst_waste_class(), now);
  }
  return compact(cache_allocator_, waste_class_min, now);
}

bool Shard::compact_cheaply(bool kept, UnixTime now) {
  return compact(allocator_for(kept), cheap_waste_class, now);
}

std::optional<size_t> Shard::age(EvictionCost eviction_cost, ProtectedKeys protected_keys) {
  Segment* const segment = cache_allocator_.next_to_age();
  if (segment == nullptr) {
    return std::nullopt;
  }
  cache_allocator_.detach(*segment);
  const size_t items = purge(*segment, eviction_cost, clock_.now(), protected_keys);
  if (waste_class_of(segment->dead_bytes) >= costly_waste_class) {
    move_survivors(cache_allocator_, *segment);
  } else {
    cache_allocator_.requeue(*segment);
  }
  return items;
}

bool Shard::sweep(std::vector<KeyName>& expired_keys) {
  const UnixTime now = clock_.now();
  for (const bool kept : {false, true}) {
    if (SegmentAllocator& allocator = allocator_for(kept); allocator.walking()) {
      if (Segment* const segment = next_due_segment(allocator, now)) {
        sweep_segment(*segment, kept, now, expired_keys);
      }
      return true;
    }
  }
  if (swept_at_ == now) {
    return false;
  }

  // A new second has begun. The walks leave out the open segments, so those are swept here.
  swept_at_ = now;
  for (const bool kept : {false, true}) {
    SegmentAllocator& allocator = allocator_for(kept);
    Segment* const open = allocator.open_segment();
    if (open != nullptr && open->earliest_expiry <= now) {
      sweep_segment(*open, kept, now, expired_keys);
    }
    allocator.start_walk();
  }
  return true;
}

[[gnu::noinline]] bool Shard::compact(SegmentAllocator& allocator, uint8_t waste_class_min,
                                      UnixTime now) {
  Segment* const segment = allocator.most_wasteful(waste_class_min);
  if (segment == nullptr) {
    return false;
  }
  allocator.detach(*segment);
  if (&allocator == &cache_allocator_ && segment->earliest_expiry <= now) {
    purge(*segment, {}, now);
  }
  move_survivors(allocator, *segment);
  return true;
}

void Shard::sweep_segment(Segment& segment, bool kept, UnixTime now,
                          std::vector<KeyName>& expired_keys) {
  if (kept) {
    list_expired(segment, now, expired_keys);
  } else {
    purge(segment, {}, now);
  }
}

// Drops the segment's cache items that have expired, were flushed or have too few credits. That may
// free the segment itself, unless it is detached. Returns how many items it had.
size_t Shard::purge(Segment& segment, EvictionCost eviction_cost, UnixTime now,
                    ProtectedKeys protected_keys) {
  struct Victim {
    Item* item;
    uint64_t hash;
  };
  std::array<Victim, items_per_segment_max> victims;
  size_t victim_count = 0;
  size_t items = 0;

  // Choosing all the victims before dropping any lets the table's cache misses overlap.
  segment.earliest_expiry = never;
  for_each_item(segment, [&](Item& item) {
    ++items;
    const bool gone = is_gone(item, now);
    if (const uint8_t cost = eviction_cost.of(item); !gone && item.credit >= cost) {
      item.credit -= cost;
      segment.earliest_expiry = std::min(segment.earliest_expiry, item.expiry);
      return;
    }
    const uint64_t hash = table_.hash_of(item);
    if (gone) {
      count_reclaimed(item);
    } else if (std::ranges::find(protected_keys, hash) == protected_keys.end()) {
      count_evicted(item);
    } else {
      segment.earliest_expiry = std::min(segment.earliest_expiry, item.expiry);
      return;
    }
    table_.prefetch_bucket(hash);
    victims[victim_count++] = {.item = &item, .hash = hash};
  });
  cache_allocator_.clear_flushed(segment);

  for (const auto& [item, hash] : std::span(victims.data(), victim_count)) {
    drop(hash, *item);
  }
  return items;
}

void Shard::move_survivors(SegmentAllocator& allocator, Segment& segment) {
  std::ranges::for_each(loans_, &ValueLoan::recall);  // A piece does not know its item.
  for_each_item(segment,
                [this](const Item& item) { table_.prefetch_bucket(table_.hash_of(item)); });
  allocator.compact(segment, [this](const Chunk* from, Chunk& to) {
    relink(to);
    if (to.kind == ChunkKind::item) {
      const auto& item = static_cast<const Item&>(to);
      table_.replace(table_.hash_of(item), from, item);
    }
  });
}

}  // namespace saekin::storage
