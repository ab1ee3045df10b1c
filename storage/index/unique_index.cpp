#include "storage/index/unique_index.h"

#include "storage/table/item_layout.h"

namespace saekin::storage {

const Item* UniqueIndex::find(std::string_view index_key, UnixTime now) const {
  return entries_.find(key_of(index_key), now);
}

ptrdiff_t UniqueIndex::entry_bytes(std::string_view index_key, std::string_view id) {
  return KeptQuota::charge_for_item(index_key.size(), id.size());
}

void UniqueIndex::demand(std::string_view index_key, std::string_view id, size_t additions,
                         MemoryDemand& demand) const {
  demand.add_item(entries_, /*kept=*/true, item_footprint(Key{index_key}, {.value = id}));
  demand.add_key(entries_.table(), key_of(index_key).hash, additions);
}

void UniqueIndex::add(std::string_view index_key, std::string_view id, UnixTime expiry,
                      uint64_t cas, UnixTime now, Reservation& reservation) noexcept {
  const Key key = key_of(index_key);
  entries_.put(key, entries_.table().find(key), {.value = id, .expiry = expiry}, cas,
               {.kept = true}, now, reservation);
}

void UniqueIndex::set_expiry(std::string_view index_key, std::string_view id, UnixTime expiry,
                             UnixTime now) noexcept {
  if (Item* const entry = entry_owned_by(key_of(index_key), id)) {
    entries_.touch(*entry, expiry, entry->cas, {}, now);
  }
}

void UniqueIndex::remove(std::string_view index_key, std::string_view id, UnixTime now) noexcept {
  const Key key = key_of(index_key);
  if (Item* const entry = entry_owned_by(key, id)) {
    entries_.remove(key.hash, *entry, now);
  }
}

Item* UniqueIndex::entry_owned_by(const Key& key, std::string_view id) const {
  Item* const entry = entries_.table().find(key);
  return entry != nullptr && entry->short_value() == id ? entry : nullptr;
}

}  // namespace saekin::storage
