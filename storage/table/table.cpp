#include "storage/table/table.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <span>
#include <stdexcept>

namespace saekin::storage {
namespace {

constexpr unsigned home_bits = 13;
constexpr size_t slots_per_page = size_t{1} << home_bits;
static_assert(slots_per_page * sizeof(uint64_t) == block_bytes);

constexpr unsigned depth_max = 64 - Table::address_bits - home_bits;
constexpr uint64_t address_mask = (uint64_t{1} << Table::address_bits) - 1;

constexpr size_t count_to_split = slots_per_page * 3 / 4;
constexpr size_t count_to_merge = slots_per_page / 4;

constexpr uint32_t items_per_walk_step = 256;

constexpr size_t probes_prefetched_max = 16;
// This many cache lines hold a small item. One more or one less is slower.
constexpr size_t item_lines_prefetched = 3;

size_t home_of(uint64_t hash) {
  return hash % slots_per_page;
}

size_t after(size_t position) {
  return (position + 1) % slots_per_page;
}

size_t distance(size_t from, size_t to) {
  return (to - from) % slots_per_page;
}

uint64_t hash_in(uint64_t slot) {
  return slot >> Table::address_bits;
}

bool may_hold(uint64_t slot, uint64_t hash) {
  return (slot & ~address_mask) == hash << Table::address_bits;
}

uint32_t reverse_directory_bits(uint32_t number) {
  uint32_t reversed = 0;
  for (unsigned bit = 0; bit < depth_max; ++bit) {
    reversed = reversed << 1U | (number >> bit & 1U);
  }
  return reversed;
}

[[gnu::always_inline]] inline void prefetch_lines(const Item* item) {
  for (size_t line = 0; line < item_lines_prefetched; ++line) {
    __builtin_prefetch(reinterpret_cast<const char*>(item) + line * cache_line_bytes);
  }
}

}  // namespace

Table::Table(BlockPool& pool, bool is_pool_unused) : pool_(pool) {
  directory_ = directories_.emplace_back(1).data();
  Reservation reservation(pool);
  if (!reservation.reserve(1)) {
    throw std::length_error("too little memory for the table");
  }
  Slot* const slots = reinterpret_cast<Slot*>(reservation.take());
  if (!is_pool_unused) {
    std::fill_n(slots, slots_per_page, 0);
  }
  install_page(0, 0, slots, 0);
}

void Table::release_pages() {
  for (size_t index = 0; index < directory_size_; ++index) {
    if (const Entry& page = entry(index); index >> page.depth == 0) {
      pool_.give_back(reinterpret_cast<std::byte*>(page.slots));
    }
  }
}

Item* Table::find(const Key& key) const {
  const Slot* const slots = slots_of(key.hash);
  for (size_t at = home_of(key.hash); slots[at] != 0; at = after(at)) {
    if (may_hold(slots[at], key.hash)) {
      Item* const item = item_of(slots[at]);
      if (item->key() == key.bytes && item->collection() == key.collection) {
        return item;
      }
    }
  }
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

  // A split that sends nearly every slot the same way leaves one of the two pages full.
  const size_t sibling_index = first_index + (size_t{1} << depth);
  const size_t fuller_count = std::max(entry(first_index).count, entry(sibling_index).count);
  return fuller_count + keys_in_all < slots_per_page;
}

void Table::insert(uint64_t hash, const Item& item) {
  assert(entry(first_index_of(hash)).count + 1 < slots_per_page);
  place(make_slot(hash, &item));
}

void Table::replace(uint64_t hash, const void* from, const Item& to) {
  slots_of(hash)[position_of(hash, from)] = make_slot(hash, &to);
}

void Table::erase(uint64_t hash, const Item& item) {
  // Later slots of the run move back into the gap, so that no tombstone is needed.
  Slot* const slots = slots_of(hash);
  size_t gap = position_of(hash, &item);
  for (size_t at = after(gap); slots[at] != 0; at = after(at)) {
    const size_t home = home_of(hash_in(slots[at]));
    if (distance(home, at) >= distance(gap, at)) {
      slots[gap] = slots[at];
      gap = at;
    }
  }
  slots[gap] = 0;

  const size_t first_index = first_index_of(hash);
  --entry(first_index).count;
  merge_if_sparse(first_index);
}

// A position is a directory index of the greatest depth, with its bits reversed. In that order each
// page is one unbroken range, which a split only divides. One step visits the hashes that would
// share a page if every page had the depth `depth`.
std::optional<uint32_t> Table::walk(uint32_t position, const ItemVisitor& visit) const {
  constexpr uint32_t end = uint32_t{1} << depth_max;
  const uint64_t wanted = uint64_t{reverse_directory_bits(position)} << home_bits;
  const Entry& page = entry(first_index_of(wanted));

  const unsigned depth_for_size = page.depth + std::bit_width(page.count / items_per_walk_step);
  const unsigned depth_for_position = depth_max - std::countr_zero(position | end);
  const unsigned depth = std::clamp(depth_for_size, depth_for_position, depth_max);
  const uint64_t mask = ((uint64_t{1} << depth) - 1) << home_bits;

  // Choosing first and visiting afterwards lets the items' cache misses overlap.
  absl::InlinedVector<const Item*, size_t{2} * items_per_walk_step> chosen;
  for (const Slot slot : std::span(page.slots, page.count != 0 ? slots_per_page : 0)) {
    if ((hash_in(slot) & mask) == wanted && slot != 0) {
      prefetch_lines(item_of(slot));
      chosen.push_back(item_of(slot));
    }
  }
  for (const Item* const item : chosen) {
    visit(*item);
  }
  const uint32_t next = position + (end >> depth);
  return next != end ? std::optional(next) : std::nullopt;
}

void Table::prefetch_slot(uint64_t hash) const {
  __builtin_prefetch(slots_of(hash) + home_of(hash));
}

// This races with writers by design, and the page may even have been reused. That is safe because
// it reads only inside the pool, and uses what it reads only as the address of a prefetch.
[[gnu::no_sanitize_thread]] void Table::prefetch_item(uint64_t hash) const {
  const volatile Slot* const slots = slots_of(hash);
  size_t at = home_of(hash);
  for (size_t probes = 0; probes < probes_prefetched_max; ++probes, at = after(at)) {
    const Slot slot = slots[at];
    if (slot == 0) {
      return;
    }
    if (may_hold(slot, hash)) {
      prefetch_lines(item_of(slot));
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

Table::Slot* Table::slots_of(uint64_t hash) const {
  return std::atomic_ref(entry(index_of(hash)).slots).load(std::memory_order_relaxed);
}

Table::Slot Table::make_slot(uint64_t hash, const void* item) const {
  const uint64_t address = pool_.offset_of(item) / chunk_alignment + 1;
  return hash << address_bits | address;
}

Item* Table::item_of(Slot slot) const {
  const uint64_t address = slot & address_mask;
  return reinterpret_cast<Item*>(pool_.start() + (address - 1) * chunk_alignment);
}

size_t Table::position_of(uint64_t hash, const void* item) const {
  const Slot* const slots = slots_of(hash);
  const Slot wanted = make_slot(hash, item);
  size_t at = home_of(hash);
  while (slots[at] != wanted) {
    assert(slots[at] != 0);
    at = after(at);
  }
  return at;
}

void Table::place(Slot slot) {
  Entry& page = entry(first_index_of(hash_in(slot)));
  size_t at = home_of(hash_in(slot));
  while (page.slots[at] != 0) {
    at = after(at);
  }
  page.slots[at] = slot;
  ++page.count;
}

void Table::install_page(size_t first_index, uint32_t depth, Slot* slots, uint32_t count) {
  for (size_t index = first_index; index < directory_size_; index += size_t{1} << depth) {
    Entry& page = entry(index);
    std::atomic_ref(page.slots).store(slots, std::memory_order_relaxed);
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

  std::array<Slot, slots_per_page> taken;
  auto* const taken_end =
      std::remove_copy(page.slots, page.slots + slots_per_page, taken.data(), 0);
  auto* const sibling = reinterpret_cast<Slot*>(reservation.take());
  std::fill_n(page.slots, slots_per_page, 0);
  std::fill_n(sibling, slots_per_page, 0);
  install_page(first_index, page.depth + 1, page.slots, 0);
  install_page(first_index + stride, page.depth + 1, sibling, 0);
  for (const Slot slot : std::span(taken.data(), taken_end)) {
    place(slot);
  }
}

void Table::merge_if_sparse(size_t first_index) {
  const uint32_t depth = entry(first_index).depth;
  if (depth == 0 || entry(first_index).count > count_to_merge) {
    return;
  }
  const size_t stride = size_t{1} << (depth - 1);
  const size_t low_index = first_index % stride;
  const Entry low = entry(low_index);
  const Entry high = entry(low_index + stride);
  if (low.depth != high.depth || low.count + high.count > count_to_merge) {
    return;
  }

  install_page(low_index, depth - 1, low.slots, low.count);
  for (const Slot slot : std::span(high.slots, slots_per_page)) {
    if (slot != 0) {
      place(slot);
    }
  }
  pool_.give_back(reinterpret_cast<std::byte*>(high.slots));
  merge_if_sparse(low_index);
}

}  // namespace saekin::storage
