#include "storage/table/table.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <stdexcept>

namespace saekin::storage {
namespace {

constexpr unsigned home_bits = 10;
constexpr size_t buckets_per_page = size_t{1} << home_bits;
constexpr size_t slots_per_page = buckets_per_page * Bucket::slots;
static_assert(buckets_per_page * sizeof(Bucket) == block_bytes);

constexpr unsigned depth_max = 20;
constexpr unsigned tag_shift = 32;
constexpr uint32_t tag_count = 255;  // The tags are 1 to 255.

constexpr size_t count_to_split = slots_per_page * 4 / 5;
constexpr size_t count_to_merge = slots_per_page / 4;

constexpr uint32_t items_per_walk_step = 256;

constexpr size_t buckets_prefetched_max = 4;
// This many cache lines hold a small item. One more or one less is slower.
constexpr size_t item_lines_prefetched = 3;

using ItemsOfPage = std::array<const Item*, slots_per_page>;

size_t home_of(uint64_t hash) {
  return hash % buckets_per_page;
}

uint8_t tag_of(uint64_t hash) {
  return std::max<uint8_t>(static_cast<uint8_t>(hash >> tag_shift), 1);
}

size_t after(size_t bucket) {
  return (bucket + 1) % buckets_per_page;
}

uint32_t reverse_directory_bits(uint64_t number) {
  uint32_t reversed = 0;
  for (unsigned bit = 0; bit < depth_max; ++bit) {
    reversed = reversed << 1U | (number >> bit & 1U);
  }
  return reversed;
}

// Returns the length of the range of walk positions that a page covers.
uint32_t positions_in_page(uint32_t depth) {
  return uint32_t{1} << (depth_max - depth);
}

uint32_t end_of_page(uint32_t position, uint32_t depth) {
  return (position | (positions_in_page(depth) - 1)) + 1;
}

[[gnu::always_inline]] inline void prefetch_lines(const Item* item, size_t lines) {
  for (size_t line = 0; line < lines; ++line) {
    __builtin_prefetch(reinterpret_cast<const char*>(item) + line * cache_line_bytes);
  }
}

// Loads the first lines of each item a little before its visit, so that the cache misses overlap.
void visit_prefetched(std::span<const Item* const> items, size_t lines, auto visit) {
  constexpr size_t distance = 16;
  for (size_t index = 0; index < items.size() + distance; ++index) {
    if (index < items.size()) {
      prefetch_lines(items[index], lines);
    }
    if (index >= distance) {
      visit(*items[index - distance]);
    }
  }
}

}  // namespace

Table::Table(BlockPool& pool, uint64_t hash_seed, bool is_pool_unused)
    : pool_(pool), hash_seed_(hash_seed) {
  directory_ = directories_.emplace_back(1).data();
  Reservation reservation(pool);
  if (!reservation.reserve(1)) {
    throw std::length_error("too little memory for the table");
  }
  auto* const buckets = reinterpret_cast<Bucket*>(reservation.take());
  if (!is_pool_unused) {
    std::fill_n(buckets, buckets_per_page, Bucket());
  }
  install_page(0, 0, buckets, 0);
}

void Table::release_pages() {
  for (size_t index = 0; index < directory_size_; ++index) {
    if (is_first_of_its_page(index)) {
      pool_.give_back(reinterpret_cast<std::byte*>(entry(index).buckets));
    }
  }
}

Item* Table::find(const Key& key) const {
  const Bucket* const buckets = buckets_of(key.hash);
  size_t at = home_of(key.hash);
  do {
    for (Bucket::Slots slots = buckets[at].slots_with(tag_of(key.hash)); !slots.empty();) {
      Item* const item = item_at(buckets[at].address(slots.take_first()));
      if (item->key() == key.bytes && item->collection() == key.collection) {
        return item;
      }
    }
    if (!buckets[at].may_have_overflowed(tag_of(key.hash))) {
      break;
    }
    at = after(at);
  } while (at != home_of(key.hash));
  return nullptr;
}

bool Table::needs_split(uint64_t hash, size_t keys_in_all) const {
  const size_t count = entry(first_index_of(hash)).count;
  return count >= count_to_split || count + keys_in_all >= slots_per_page;
}

bool Table::share_a_page(uint64_t hash, uint64_t other_hash) const {
  return first_index_of(hash) == first_index_of(other_hash);
}

bool Table::make_room(uint64_t hash, size_t keys_in_all, Reservation& reservation) {
  assert(keys_in_all <= inserts_max);
  if (!needs_split(hash, keys_in_all)) {
    return true;
  }
  const size_t first_index = first_index_of(hash);
  const uint32_t depth = entry(first_index).depth;
  if (depth == depth_max) {
    return false;
  }
  split(first_index, reservation);

  // A split that sends nearly every item the same way leaves one of the two pages full.
  const size_t sibling_index = first_index + (size_t{1} << depth);
  const size_t fuller_count = std::max(entry(first_index).count, entry(sibling_index).count);
  return fuller_count + keys_in_all < slots_per_page;
}

void Table::grow_for(size_t items) {
  for (size_t pages = 1; pages * count_to_split < items && pages >> depth_max == 0; pages *= 2) {
    for (size_t index = 0; index < pages; ++index) {
      Reservation reservation(pool_);
      if (!reservation.reserve(1)) {
        return;
      }
      if (size_t{1} << entry(index).depth == pages) {
        split(index, reservation);
      }
    }
  }
}

void Table::shrink_to_fit() {
  for (size_t index = 0; index < directory_size_; ++index) {
    if (is_first_of_its_page(index)) {
      merge(index, count_to_split);
    }
  }
}

void Table::insert(uint64_t hash, const Item& item) {
  Entry& page = entry(first_index_of(hash));
  assert(page.count < slots_per_page);
  ++page.count;
  for (size_t at = home_of(hash);; at = after(at)) {
    Bucket& bucket = page.buckets[at];
    if (Bucket::Slots free = bucket.slots_with(Bucket::empty_tag); !free.empty()) {
      bucket.set(free.take_first(), tag_of(hash), address_of(&item));
      return;
    }
    bucket.add_overflow(tag_of(hash));
  }
}

void Table::replace(uint64_t hash, const void* from, const Item& to) {
  const SlotPosition position = position_of(hash, from);
  buckets_of(hash)[position.bucket].set(position.slot, tag_of(hash), address_of(&to));
}

void Table::erase(uint64_t hash, const Item& item) {
  const size_t first_index = first_index_of(hash);
  Entry& page = entry(first_index);
  const SlotPosition position = position_of(hash, &item);
  page.buckets[position.bucket].clear(position.slot);
  for (size_t at = home_of(hash); at != position.bucket; at = after(at)) {
    page.buckets[at].remove_overflow();
  }
  if (--page.count <= count_to_merge) {
    merge(first_index, count_to_merge);
  }
}

// A position is a directory index of the greatest depth, with its bits reversed. In that order each
// page is one unbroken range, which a split only divides. The cursor holds the range that one page
// had when the walk reached it, and each step visits that range's items that have the next few
// tags. The order is unrelated to the buckets, so keys that are stored again in that order do not
// crowd into a few buckets.
bool Table::walk(TableCursor& cursor, const ItemVisitor& visit) const {
  if (cursor.tags_done == 0) {
    cursor.end = end_of_page(cursor.first, page_at(cursor.first).depth);
  }
  const auto for_each_page = [&](auto visit_page) {
    for (uint32_t at = cursor.first; at < cursor.end; at = end_of_page(at, page_at(at).depth)) {
      visit_page(page_at(at));
    }
  };
  uint32_t count = 0;
  for_each_page([&](const Entry& page) { count += page.count; });
  const uint32_t tags_per_step =
      std::clamp(tag_count * items_per_walk_step / (count + 1), 1U, tag_count - cursor.tags_done);

  const auto visit_if_in_range = [&](const Item& item) {
    const uint32_t position = reverse_directory_bits(hash_of(item) >> home_bits);
    if (position >= cursor.first && position < cursor.end) {
      visit(item);
    }
  };
  for_each_page([&](const Entry& page) {
    ItemsOfPage items;
    const std::span chosen(items.data(),
                           collect(page, cursor.tags_done, tags_per_step, items.data()));
    // A page that has merged since the range was chosen also holds keys outside the range.
    const uint32_t positions = positions_in_page(page.depth);
    const bool has_merged = cursor.first % positions != 0 || cursor.end % positions != 0;
    visit_prefetched(chosen, item_lines_prefetched,
                     [&](const Item& item) { has_merged ? visit_if_in_range(item) : visit(item); });
  });

  cursor.tags_done += tags_per_step;
  if (cursor.tags_done == tag_count) {
    cursor = {.first = cursor.end};
  }
  return cursor.first != positions_in_page(0);
}

void Table::prefetch_bucket(uint64_t hash) const {
  __builtin_prefetch(buckets_of(hash) + home_of(hash));
}

// This races with writers by design, and the page may even have been reused. That is safe because
// it reads only inside the pool, and uses what it reads only as the address of a prefetch.
[[gnu::no_sanitize_thread]] void Table::prefetch_item(uint64_t hash) const {
  const Bucket* const buckets = buckets_of(hash);
  size_t at = home_of(hash);
  for (size_t probes = 0; probes < buckets_prefetched_max; ++probes, at = after(at)) {
    Bucket::Slots slots = buckets[at].slots_with(tag_of(hash));
    if (!slots.empty()) {
      do {
        prefetch_lines(item_at(buckets[at].address(slots.take_first())), item_lines_prefetched);
      } while (!slots.empty());
      return;
    }
    if (!buckets[at].may_have_overflowed(tag_of(hash))) {
      __builtin_prefetch(buckets + after(at));  // An insert of the absent key may overflow.
      return;
    }
  }
}

size_t Table::index_of(uint64_t hash) const {
  return (hash >> home_bits) & (directory_size_.load(std::memory_order_acquire) - 1);
}

size_t Table::first_index_of(uint64_t hash) const {
  const size_t index = index_of(hash);
  return index % (size_t{1} << entry(index).depth);
}

Bucket* Table::buckets_of(uint64_t hash) const {
  return std::atomic_ref(entry(index_of(hash)).buckets).load(std::memory_order_relaxed);
}

uint64_t Table::address_of(const void* item) const {
  return pool_.offset_of(item) / chunk_alignment;
}

Item* Table::item_at(uint64_t address) const {
  return reinterpret_cast<Item*>(pool_.start() + address * chunk_alignment);
}

Table::SlotPosition Table::position_of(uint64_t hash, const void* item) const {
  const Bucket* const buckets = buckets_of(hash);
  for (size_t at = home_of(hash);; at = after(at)) {
    for (Bucket::Slots slots = buckets[at].slots_with(tag_of(hash)); !slots.empty();) {
      if (const size_t slot = slots.take_first(); buckets[at].address(slot) == address_of(item)) {
        return {at, slot};
      }
    }
    assert(buckets[at].may_have_overflowed(tag_of(hash)));
  }
}

const Table::Entry& Table::page_at(uint32_t walk_position) const {
  return entry(first_index_of(uint64_t{reverse_directory_bits(walk_position)} << home_bits));
}

// Writes the page's items that have one of these tags to `items`, and returns their end.
const Item** Table::collect(const Entry& page, uint32_t tags_skipped, uint32_t tags,
                            const Item** items) const {
  const auto first_tag = static_cast<uint8_t>(1 + tags_skipped);
  for (const Bucket& bucket : std::span(page.buckets, page.count != 0 ? buckets_per_page : 0)) {
    Bucket::Slots slots = bucket.slots_with(first_tag, static_cast<uint8_t>(tags));
    while (!slots.empty()) {
      *items++ = item_at(bucket.address(slots.take_first()));
    }
  }
  return items;
}

void Table::insert_all(std::span<const Item* const> items) {
  constexpr size_t lines_with_key = 2;
  visit_prefetched(items, lines_with_key,
                   [this](const Item& item) { insert(hash_of(item), item); });
}

void Table::install_page(size_t first_index, uint32_t depth, Bucket* buckets, uint32_t count) {
  for (size_t index = first_index; index < directory_size_; index += size_t{1} << depth) {
    Entry& page = entry(index);
    std::atomic_ref(page.buckets).store(buckets, std::memory_order_relaxed);
    page.count = count;
    page.depth = depth;
  }
}

void Table::double_directory() {
  const std::vector<Entry>& half = directories_.back();
  std::vector<Entry> doubled(2 * half.size());
  std::ranges::copy(half, std::ranges::copy(half, doubled.begin()).out);
  directory_ = directories_.emplace_back(std::move(doubled)).data();
  directory_size_ = directories_.back().size();
}

[[gnu::noinline]] void Table::split(size_t first_index, Reservation& reservation) {
  const Entry page = entry(first_index);
  const size_t stride = size_t{1} << page.depth;
  if (stride == directory_size_) {
    double_directory();
  }

  ItemsOfPage items;
  const Item** const items_end = collect(page, 0, tag_count, items.data());
  auto* const sibling = reinterpret_cast<Bucket*>(reservation.take());
  std::fill_n(page.buckets, buckets_per_page, Bucket());
  std::fill_n(sibling, buckets_per_page, Bucket());
  install_page(first_index, page.depth + 1, page.buckets, 0);
  install_page(first_index + stride, page.depth + 1, sibling, 0);
  insert_all({items.data(), items_end});
}

// Merges the page with its sibling, and so on, for as long as the two have at most this many items.
[[gnu::noinline]] void Table::merge(size_t first_index, size_t count_max) {
  for (uint32_t depth = entry(first_index).depth; depth != 0; --depth) {
    const size_t stride = size_t{1} << (depth - 1);
    first_index %= stride;
    const Entry low = entry(first_index);
    const Entry high = entry(first_index + stride);
    if (low.depth != high.depth || low.count + high.count > count_max) {
      return;
    }
    ItemsOfPage items;
    const Item** const items_end = collect(high, 0, tag_count, items.data());
    install_page(first_index, depth - 1, low.buckets, low.count);
    insert_all({items.data(), items_end});
    pool_.give_back(reinterpret_cast<std::byte*>(high.buckets));
  }
}

}  // namespace saekin::storage
