#include "storage/table/shard.h"

#include "storage/table/item_layout.h"

namespace saekin::storage {

Shard::Shard(const Identity& identity, BlockPool& pool, KeptQuota& quota, const Clock& clock)
    : last_cas_(identity.index),
      table_(pool, identity.hash_seed, /*is_pool_unused=*/!identity.is_of_index),
      clock_(clock),
      identity_(identity),
      quota_(quota),
      cache_allocator_(pool),
      kept_allocator_(pool) {}

uint64_t Shard::next_cas() {
  const uint64_t latest = std::max(last_cas_, clock_.nanoseconds());
  const uint64_t index_mask = identity_.shard_count - 1;
  last_cas_ = (latest | index_mask) + 1 + identity_.index;
  return last_cas_;
}

Item* Shard::find(const Key& key, UnixTime now) {
  Item* const item = find_stored(key, now);
  return item != nullptr && item->expiry > now ? item : nullptr;
}

Item* Shard::find_stored(const Key& key, UnixTime now) {
  Item* const item = table_.find(key);
  if (item == nullptr || !is_gone(*item, now)) {
    return item;
  }
  ++(cache_allocator_.is_flushed(*item) ? statistics_.met_flushed : statistics_.met_expired);
  if (item->kept) {
    return item;
  }
  count_reclaimed(*item);
  drop(key.hash, *item);
  return nullptr;
}

void Shard::note_read(Item& item, UnixTime now) const {
  if (!item.kept) {
    policy_.on_read(item);
  }
  if (item.access.fetched && item.access.accessed_at == (now & AccessState::time_mask)) {
    return;  // A hot item's cache line stays clean.
  }
  item.access.fetched = true;
  if (!item.access.is_locked(now)) {
    item.access.note_access(now);
  }
}

bool Shard::fits_in_place(const Item* stored, const Contents& contents, bool kept) {
  return stored != nullptr && stored->kept == kept && can_rewrite(*stored, contents);
}

void Shard::put(const Key& key, Item* stored, const Contents& contents, uint64_t cas,
                const ItemAttributes& attributes, UnixTime now, Reservation& reservation) noexcept {
  const bool kept = attributes.kept;
  ptrdiff_t kept_growth = kept ? kept_charge(key.bytes, contents) : 0;
  if (stored != nullptr) {
    kept_growth -= kept_charge(stored);
    recall_loans_of(*stored);
    uncount_bytes(*stored);
    if (stored->expiry <= now) {
      count_reclaimed(*stored);
    }
  }

  Item* item = stored;
  if (fits_in_place(stored, contents, kept)) {
    rewrite_item(allocator_for(kept), *item, key, contents);
    CreditPolicy::on_rewrite(*item);
  } else {
    item = &append(key, stored, contents, kept, reservation);
  }

  statistics_.item_bytes += item->total_bytes();
  if (kept) {
    statistics_.index_keys_bytes += contents.index_keys.size();
    statistics_.extended_items += item->has_extension ? 1 : 0;
  }
  quota_.charge(kept_growth);
  item->access.note_access(now);
  item->access.fetched = false;
  touch(*item, contents.expiry, cas, attributes, now);
}

void Shard::touch(Item& item, UnixTime expiry, uint64_t cas, const ItemAttributes& attributes,
                  UnixTime now) noexcept {
  item.cas = cas;
  item.access.set_attributes(attributes);
  if (item.access.has_lock) {
    item.access.note_access(now);
  }

  item.expiry = expiry;
  if (expiry != never) {
    UnixTime& earliest = allocator_for(item.kept).segment_of(item).earliest_expiry;
    earliest = std::min(earliest, expiry);
    if (item.kept && expiry <= now) {
      swept_at_ = 0;  // Only a sweep can free the item, so this second needs another one.
    }
  }
}

void Shard::remove(uint64_t hash, Item& item, UnixTime now) noexcept {
  if (item.expiry <= now) {
    count_reclaimed(item);
  }
  drop(hash, item);
}

void Shard::flush() noexcept {
  cache_allocator_.flush();
  swept_at_ = 0;
}

void Shard::release_memory() {
  table_.release_pages();
  kept_allocator_.close_open_segment();
}

bool Shard::walk(TableCursor& cursor, const ItemVisitor& visit,
                 bool visits_expired_kept_items) const {
  const UnixTime now = clock_.now();
  return table_.walk(cursor, [&](const Item& item) {
    if (!is_gone(item, now) || (item.kept && visits_expired_kept_items)) {
      visit(item);
    }
  });
}

void Shard::recall_loans_of(const Item& item) noexcept {
  if (!item.chained) {
    return;
  }
  for (ValueLoan* const loan : loans_) {
    if (loan->is_of(item)) {
      loan->recall();
    }
  }
}

void Shard::uncount_bytes(const Item& item) {
  statistics_.item_bytes -= item.total_bytes();
  if (item.kept) {
    statistics_.index_keys_bytes -= item.index_keys_bytes();
    statistics_.extended_items -= item.has_extension ? 1 : 0;
  }
}

void Shard::count_reclaimed(const Item& item) {
  ++statistics_.reclaimed;
  statistics_.reclaimed_unfetched += item.access.fetched ? 0 : 1;
}

void Shard::count_evicted(const Item& item) {
  ++statistics_.evictions;
  statistics_.evicted_unfetched += item.access.fetched ? 0 : 1;
}

Item& Shard::append(const Key& key, Item* stored, const Contents& contents, bool kept,
                    Reservation& reservation) {
  Item& item = write_item(allocator_for(kept), reservation, key, contents);
  item.kept = kept;
  if (!kept) {
    policy_.on_append(item, stored != nullptr ? stored->credit : 0);
  }
  if (stored != nullptr) {
    table_.replace(key.hash, stored, item);
    release_item(allocator_for(stored->kept), *stored);
  } else {
    ++statistics_.items;
    table_.insert(key.hash, item);
  }
  return item;
}

[[gnu::noinline]] void Shard::drop(uint64_t hash, Item& item) {
  quota_.charge(-kept_charge(&item));
  --statistics_.items;
  recall_loans_of(item);
  uncount_bytes(item);
  table_.erase(hash, item);
  release_item(allocator_for(item.kept), item);
}

}  // namespace saekin::storage
