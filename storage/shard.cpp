#include "storage/shard.h"

#include <algorithm>
#include <array>
#include <span>

#include "storage/items/item_records.h"

namespace saekin::storage {
namespace {

constexpr size_t items_per_segment_max = block_bytes / padded(sizeof(Item) + 1);
constexpr size_t segments_skipped_per_sweep_max = 256;

template <typename Visit>
void for_each_item(const Segment& segment, Visit visit) {
  segment.for_each_record([&](Record& record) {
    if (record.kind == RecordKind::item) {
      visit(static_cast<Item&>(record));
    }
  });
}

}  // namespace

Shard::Shard(const Identity& identity, BlockPool& pool, const Clock& clock)
    : last_cas_(identity.index), table_(pool), clock_(clock), identity_(identity), log_(pool) {}

Item* Shard::find(const Key& key) {
  Item* const item = table_.find(key);
  if (item != nullptr && is_gone(*item)) {
    ++(log_.is_flushed(*item) ? statistics_.met_flushed : statistics_.met_expired);
    count_reclaimed(*item);
    drop(key.hash, *item);
    return nullptr;
  }
  return item;
}

void Shard::note_read(Item& item) const {
  policy_.on_read(item);
  const UnixTime now = clock_.now();
  if (!item.usage.fetched || item.usage.idle_seconds(now) != 0) {  // a hot item is not written
    item.usage.fetched = true;
    item.usage.accessed_at = now & Usage::time_mask;
  }
}

Item* Shard::put(const Key& key, Item* present, const Contents& contents, const Marks& marks,
                 Reservation& reservation) {
  Item* item = present;
  const size_t bytes_before = present != nullptr ? present->total_bytes() : 0;
  if (present != nullptr && rewrite_item(log_, *present, key.bytes, contents)) {
    statistics_.item_bytes -= bytes_before;
    CreditPolicy::on_rewrite(*present);
  } else {
    item = append(key, present, contents, reservation);
    if (item == nullptr) {
      return nullptr;
    }
  }
  statistics_.item_bytes += item->total_bytes();
  item->usage.accessed_at = clock_.now() & Usage::time_mask;
  item->usage.fetched = false;
  mark(*item, marks);
  set_expiry(*item, contents.expiry);
  return item;
}

void Shard::mark(Item& item, const Marks& marks) {
  item.cas = marks.chosen_cas != 0 ? marks.chosen_cas : next_cas();
  item.usage.stale = marks.stale;
  item.usage.claimed = marks.claimed;
  item.usage.binary_key = marks.binary_key;
}

void Shard::set_expiry(Item& item, UnixTime expiry) {
  item.expiry = expiry;
  if (expiry != never) {
    UnixTime& earliest = log_.segment_of(item).earliest_expiry;
    earliest = std::min(earliest, expiry);
  }
}

void Shard::drop(uint64_t hash, Item& item) {
  --statistics_.items;
  statistics_.item_bytes -= item.total_bytes();
  table_.erase(hash, item);
  release_item(log_, item);
}

void Shard::flush() {
  log_.flush();
  swept_at_ = 0;
}

std::optional<uint32_t> Shard::walk(uint32_t position, const Table::Visit& visit) const {
  return table_.walk(position, [&](const Item& item) {
    if (!is_gone(item)) {
      visit(item);
    }
  });
}

bool Shard::compact(uint8_t waste_class_min) {
  Segment* const segment = log_.most_wasteful(waste_class_min);
  if (segment == nullptr) {
    return false;
  }
  log_.detach(*segment);
  if (segment->earliest_expiry <= clock_.now()) {
    purge(*segment, 0);
  }
  move_survivors(*segment);
  return true;
}

bool Shard::age(uint8_t toll) {
  Segment* const segment = log_.oldest();
  if (segment == nullptr) {
    return false;
  }
  log_.detach(*segment);
  purge(*segment, toll);
  if (waste_class_of(segment->dead_bytes) >= costly_waste_class) {
    move_survivors(*segment);
  } else {
    log_.requeue(*segment);
  }
  return true;
}

bool Shard::sweep() {
  const UnixTime now = clock_.now();
  if (!log_.walking()) {
    if (swept_at_ == now) {
      return false;
    }
    swept_at_ = now;
    Segment* const open = log_.open_segment();
    if (open != nullptr && open->earliest_expiry <= now) {
      purge(*open, 0);
    }
    log_.start_walk();
    return true;
  }
  for (size_t skipped = 0; skipped < segments_skipped_per_sweep_max && log_.walking(); ++skipped) {
    if (Segment& segment = log_.walk(); segment.earliest_expiry <= now) {
      purge(segment, 0);
      break;
    }
  }
  return true;
}

uint64_t Shard::next_cas() {
  const uint64_t latest = std::max(last_cas_, clock_.nanoseconds());
  const uint64_t index_mask = identity_.shard_count - 1;
  last_cas_ = (latest | index_mask) + 1 + identity_.index;
  return last_cas_;
}

void Shard::count_reclaimed(const Item& item) {
  ++statistics_.reclaimed;
  statistics_.reclaimed_unfetched += item.usage.fetched ? 0 : 1;
}

void Shard::count_evicted(const Item& item) {
  ++statistics_.evictions;
  statistics_.evicted_unfetched += item.usage.fetched ? 0 : 1;
}

Item* Shard::append(const Key& key, Item* present, const Contents& contents,
                    Reservation& reservation) {
  // Reusing holes before taking new blocks keeps the memory in use close to the live data.
  const size_t footprint = item_footprint(key.bytes, contents);
  if (!log_.has_room(footprint) && compact(cheap_waste_class)) {
    present = table_.find(key);
  }

  const bool needs_page = present == nullptr && table_.needs_block(key.hash);
  if (!reservation.reserve(log_.blocks_needed(footprint) + (needs_page ? 1 : 0)) ||
      (needs_page && table_.is_full(key.hash))) {
    return nullptr;
  }

  Item& item = write_item(log_, reservation, key.bytes, contents);
  policy_.on_append(item, present != nullptr ? present->credit : 0);
  if (present != nullptr) {
    statistics_.item_bytes -= present->total_bytes();
    table_.replace(key.hash, present, item);
    release_item(log_, *present);
  } else {
    ++statistics_.items;
    table_.insert(key.hash, item, reservation);
  }
  return &item;
}

// Drops the segment's items that are gone or cannot pay the toll. That may free the segment,
// unless it is detached.
void Shard::purge(Segment& segment, uint8_t toll) {
  struct Doomed {
    Item* item;
    uint64_t hash;
  };
  std::array<Doomed, items_per_segment_max> doomed;
  size_t doomed_count = 0;

  // Choosing first and dropping afterwards lets the table's cache misses overlap.
  segment.earliest_expiry = never;
  for_each_item(segment, [&](Item& item) {
    const bool gone = is_gone(item);
    if (!gone && item.credit >= toll) {
      item.credit -= toll;
      segment.earliest_expiry = std::min(segment.earliest_expiry, item.expiry);
      return;
    }
    if (gone) {
      count_reclaimed(item);
    } else {
      count_evicted(item);
    }
    const uint64_t hash = hash_of(item);
    table_.prefetch_slot(hash);
    doomed[doomed_count++] = {.item = &item, .hash = hash};
  });
  log_.clear_flushed(segment);

  for (const auto& [item, hash] : std::span(doomed.data(), doomed_count)) {
    drop(hash, *item);
  }
}

void Shard::move_survivors(Segment& segment) {
  for_each_item(segment, [this](const Item& item) { table_.prefetch_slot(hash_of(item)); });
  log_.compact(segment, [this](const Record* from, Record& to) {
    relink(to);
    if (to.kind == RecordKind::item) {
      const auto& item = static_cast<const Item&>(to);
      table_.replace(hash_of(item), from, item);
    }
  });
}

}  // namespace saekin::storage
