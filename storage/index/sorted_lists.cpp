#include "storage/index/sorted_lists.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <new>
#include <utility>

namespace saekin::storage {
namespace {

// A leaf that is larger than this splits when it is next full. One that is smaller than
// `merged_below_bytes` merges with a neighbour, unless the result would soon split again.
constexpr size_t split_above_bytes = 1792;
constexpr size_t merged_below_bytes = 512;
constexpr size_t merged_bytes_max = 1280;
// A new leaf gets this much free space, which holds any one entry.
constexpr size_t spare_bytes = 208;
static_assert(spare_bytes >= ListLeaf::bytes_for(SortedLists::text_bytes_max, true));
// One addition copies at most one leaf into two new ones, and both may store the same name.
constexpr size_t bytes_per_addition_max = split_above_bytes + 5 * spare_bytes;

// An entry as the directory knows it. The byte order of these texts is the order of the entries.
class Text {
 public:
  explicit Text(const ListEntry& entry) : size_(1 + entry.list.size() + entry.member.size()) {
    const auto [list, member] = entry;
    assert(size_ <= bytes_.size());
    bytes_[0] = static_cast<char>(list.size());
    std::copy_n(member.data(), member.size(), std::copy_n(list.data(), list.size(), &bytes_[1]));
  }

  operator std::string_view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 1 + SortedLists::text_bytes_max> bytes_;
  size_t size_;
};

// Returns the shortest prefix of `above` that is still above `below`.
std::string_view separator_between(std::string_view below, std::string_view above) {
  const auto* const difference = std::ranges::mismatch(below, above).in2;
  return {above.begin(), difference + 1};
}

size_t used_bytes_of(const ListLeaf& leaf, size_t first, size_t end) {
  size_t bytes = sizeof(ListLeaf);
  for (size_t index = first; index < end; ++index) {
    bytes += leaf.bytes_at(index, first);
  }
  return bytes;
}

// Returns the index at which half of the leaf's bytes have been passed.
size_t middle_of(const ListLeaf& leaf) {
  size_t index = 0;
  for (size_t bytes = 0; bytes < leaf.used_bytes() / 2; ++index) {
    bytes += leaf.bytes_at(index, 0);
  }
  return index;
}

// In lists too large for the cache, each step of a search in the leaf would otherwise wait for its
// own cache miss. This does not read the leaf's size, because that would be one more. It
// loads into the L2 cache, which allows more outstanding misses than L1.
[[gnu::always_inline]] inline void prefetch_leaf(const ListLeaf& leaf) {
  for (size_t offset = 0; offset < split_above_bytes; offset += cache_line_bytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(&leaf) + offset, 0, 2);
  }
}

}  // namespace

SortedLists::SortedLists(BlockPool& pool, KeptQuota& quota, bool has_expiries)
    : has_expiries_(has_expiries),
      pool_(pool),
      quota_(quota),
      allocator_(pool),
      directory_(pool, quota) {}

// It takes a search to know whether the list's name is shared, so the name is normally counted. A
// member that moves to a new list then seems to need no memory. The search is therefore made once
// such moves have overdrawn the quota.
ptrdiff_t SortedLists::entry_bytes(std::string_view list, std::string_view member) const {
  const bool shares_name = quota_.is_overdrawn() && has_other_member(list, member);
  const size_t text_bytes = (shares_name ? 0 : list.size()) + member.size();
  return static_cast<ptrdiff_t>(ListLeaf::bytes_for(text_bytes, has_expiries_));
}

size_t SortedLists::blocks_needed(size_t additions) const {
  return additions == 0 ? 0
                        : allocator_.blocks_needed(additions * bytes_per_addition_max) +
                              directory_.blocks_needed(additions);
}

SortedLists::Hint SortedLists::prefetch(std::string_view list, std::string_view member) const {
  constexpr size_t cached_members_max = 10'000;
  if (size_ <= cached_members_max || list.size() + member.size() > text_bytes_max) {
    return {};
  }
  const Position position = find({list, member});
  prefetch_leaf(position.leaf());
  return {position, directory_.version()};
}

void SortedLists::add(std::string_view list, std::string_view member, UnixTime expiry,
                      Reservation& reservation, const Hint& hint) noexcept {
  const ListEntry entry{list, member};
  if (directory_.empty()) {
    directory_.insert("", allocate_leaf(sizeof(ListLeaf), reservation), reservation);
  }
  const size_t added_bytes = ListLeaf::bytes_for(list.size() + member.size(), has_expiries_);
  Position position = find(entry, hint);
  if (position.leaf().used_bytes() + added_bytes > position.leaf().bytes) {
    make_room(position, reservation);
    position = find(entry);
  }
  ListLeaf& leaf = position.leaf();
  leaf.insert(leaf.upper_bound(entry), entry, expiry);
  ++size_;
}

void SortedLists::set_expiry(std::string_view list, std::string_view member,
                             UnixTime expiry) noexcept {
  const ListEntry entry{list, member};
  ListLeaf& leaf = find(entry).leaf();
  leaf.set_expiry(leaf.upper_bound(entry) - 1, expiry);
}

void SortedLists::remove(std::string_view list, std::string_view member,
                         const Hint& hint) noexcept {
  const ListEntry entry{list, member};
  const Position position = find(entry, hint);
  ListLeaf& leaf = position.leaf();
  leaf.erase(leaf.upper_bound(entry) - 1);
  --size_;
  has_removed_ = true;

  // The first leaf stays while there are others, because it has the empty separator.
  const bool is_first = !position.previous();
  if (leaf.size() == 0 && !is_first) {
    release_leaf(leaf);
    directory_.erase(position);
  } else {
    const bool has_merged =
        leaf.used_bytes() < merged_below_bytes &&
        (merge_with_next(position) || (!is_first && merge_with_next(position.previous())));
    if (!has_merged) {
      shrink(leaf);
    }
  }
  if (size_ == 0) {
    const Position only = directory_.find("");
    release_leaf(only.leaf());
    directory_.erase(only);
  }
}

// Additions leave holes all the time, and compacting them early would be slow. The holes that
// removals leave are closed sooner, because the lists may not change again for a long time. Near
// the quota, small holes are closed too, or the pool would run out before the quota does.
void SortedLists::compact() noexcept {
  const size_t dead_bytes_min =
      std::exchange(has_removed_, false) ? block_bytes / 8 : block_bytes / 4;
  while (compact_one_segment(dead_bytes_min)) {
  }
  constexpr size_t small_compactions_max = 8;  // This bounds the delay of one write.
  for (size_t count = 0; quota_.is_nearly_used() && count < small_compactions_max; ++count) {
    if (!compact_one_segment(block_bytes / 16)) {
      return;
    }
  }
}

// Returns false if no segment has that many dead bytes.
bool SortedLists::compact_one_segment(size_t dead_bytes_min) {
  Segment* const segment = allocator_.most_wasteful(waste_class_of(dead_bytes_min));
  if (segment == nullptr) {
    return false;
  }
  allocator_.detach(*segment);
  allocator_.compact(*segment, [this](const Chunk* /*from*/, Chunk& to) {
    auto& leaf = static_cast<ListLeaf&>(to);
    const Position position = leaf.size() != 0 ? find(leaf.entry(0)) : directory_.find("");
    position.replace_leaf(leaf);
  });
  return true;
}

// Visits the members of the entries from `low` up to `high`. Searching each leaf for both bounds
// is faster than comparing each of its entries.
[[gnu::flatten]] void SortedLists::scan_between(const ListEntry& low, const ListEntry& high,
                                                bool is_descending, Visit visit) const {
  Position position = find(is_descending ? high : low);
  prefetch_leaf(position.leaf());
  for (bool is_first = true; position; is_first = false) {
    const ListLeaf& leaf = position.leaf();
    position = is_descending ? position.previous() : position.next();
    if (!is_first && position) {
      prefetch_leaf(position.leaf());
    }
    const size_t first = leaf.lower_bound(low);
    const size_t end = leaf.lower_bound(high);
    for (size_t count = 0; first + count < end; ++count) {
      const size_t index = is_descending ? end - 1 - count : first + count;
      if (!visit(leaf.member(index), leaf.expiry(index))) {
        return;
      }
    }
    if (is_descending ? first != 0 : end != leaf.size()) {
      return;
    }
  }
}

void SortedLists::scan(std::string_view list, const MemberRange& range, Visit visit) const {
  if (directory_.empty() || list.size() >= text_bytes_max) {
    return;
  }
  // Every member is shorter than this, so the rest of a bound cannot change what is inside it.
  const size_t bound_bytes = text_bytes_max - list.size();
  static const std::string above_all(text_bytes_max, '\xff');
  const std::string_view high = range.high.empty() ? above_all : range.high;
  scan_between({list, std::string_view(range.low).substr(0, bound_bytes)},
               {list, high.substr(0, bound_bytes)}, range.is_descending, visit);
}

bool SortedLists::contains_all(std::string_view list, std::span<const std::string> members) const {
  return std::ranges::all_of(members, [&](const std::string& member) {
    if (directory_.empty() || list.size() + member.size() > text_bytes_max) {
      return false;
    }
    const ListEntry entry{list, member};
    const ListLeaf& leaf = find(entry).leaf();
    const size_t above = leaf.upper_bound(entry);
    return above != 0 && leaf.entry(above - 1) == entry;
  });
}

bool SortedLists::has_more_than(size_t count, std::string_view list, UnixTime now) const {
  if (size_ <= count || size_with_expired(list) <= count) {
    return false;
  }
  size_t live = 0;
  scan(list, {}, [&](std::string_view /*member*/, UnixTime expiry) {
    live += expiry > now ? 1 : 0;
    return live <= count;
  });
  return live > count;
}

// This adds up whole leaves, and searches only the first and the last.
size_t SortedLists::size_with_expired(std::string_view list) const {
  constexpr std::string_view above_all_utf8 = "\xff";
  const ListEntry low{list, ""};
  const ListEntry high{list, above_all_utf8};
  const Position first = find(low);
  const Position last = find(high);
  size_t count = last.leaf().upper_bound(high);
  for (Position position = first; position != last; position = position.next()) {
    count += position.leaf().size();
  }
  return count - first.leaf().upper_bound(low);
}

void SortedLists::release_memory() noexcept {
  while (!directory_.empty()) {
    const Position first = directory_.find("");
    const Position position = first.next() ? first.next() : first;
    release_leaf(position.leaf());
    directory_.erase(position);
  }
  directory_.release_blocks();
  allocator_.close_open_segment();
}

SortedLists::Position SortedLists::find(const ListEntry& entry, const Hint& hint) const {
  const bool is_valid = hint.position && hint.directory_version == directory_.version();
  return is_valid ? hint.position : directory_.find(Text(entry));
}

bool SortedLists::has_other_member(std::string_view list, std::string_view member) const {
  bool has_other = false;
  scan(list, {}, [&](std::string_view each, UnixTime /*expiry*/) {
    has_other = each != member;
    return !has_other;
  });
  return has_other;
}

void SortedLists::charge(ptrdiff_t leaf_growth) {
  leaf_bytes_ += static_cast<size_t>(leaf_growth);
  quota_.charge(leaf_growth);
}

ListLeaf& SortedLists::allocate_leaf(size_t used_bytes, Reservation& reservation) {
  const size_t bytes = padded(used_bytes + spare_bytes);
  charge(static_cast<ptrdiff_t>(bytes));
  return *new (allocator_.allocate(bytes, reservation)) ListLeaf(bytes, has_expiries_);
}

ListLeaf& SortedLists::copy_leaf(const ListLeaf& leaf, size_t first, size_t end,
                                 Reservation& reservation) {
  ListLeaf& copy = allocate_leaf(used_bytes_of(leaf, first, end), reservation);
  copy.append(leaf, first, end);
  return copy;
}

void SortedLists::release_leaf(ListLeaf& leaf) {
  charge(-ptrdiff_t{leaf.bytes});
  allocator_.release(leaf);
}

// Replaces a full leaf with a larger one, or with two halves.
void SortedLists::make_room(Position position, Reservation& reservation) {
  ListLeaf& full = position.leaf();
  if (full.used_bytes() <= split_above_bytes) {
    position.replace_leaf(allocate_leaf(full.used_bytes(), reservation));
    position.leaf().assign(full);
  } else {
    const size_t kept = middle_of(full);
    position.replace_leaf(copy_leaf(full, 0, kept, reservation));
    directory_.insert(separator_between(Text(full.entry(kept - 1)), Text(full.entry(kept))),
                      copy_leaf(full, kept, full.size(), reservation), reservation);
  }
  release_leaf(full);
}

// Near the quota a leaf shrinks sooner, so that moving members between lists does not overdraw it.
void SortedLists::shrink(ListLeaf& leaf) {
  const size_t free_bytes_max =
      spare_bytes + (quota_.is_nearly_used() ? spare_bytes / 4 : spare_bytes);
  if (leaf.used_bytes() + free_bytes_max <= leaf.bytes) {
    const size_t bytes = padded(leaf.used_bytes() + spare_bytes / 2);
    charge(static_cast<ptrdiff_t>(bytes) - leaf.bytes);
    leaf.prepare_to_shrink(bytes);
    allocator_.resize(leaf, bytes);
  }
}

// A removal must never fail, so this does nothing if no memory is free.
bool SortedLists::merge_with_next(Position left) {
  const Position right = left.next();
  if (!right) {
    return false;
  }
  const size_t used_bytes = left.leaf().used_bytes() + right.leaf().used_bytes();
  Reservation reservation(pool_);
  if (used_bytes > merged_bytes_max ||
      !reservation.reserve(allocator_.blocks_needed(padded(used_bytes + spare_bytes)))) {
    return false;
  }
  ListLeaf& merged = allocate_leaf(used_bytes, reservation);
  for (ListLeaf* const part : {&left.leaf(), &right.leaf()}) {
    merged.append(*part, 0, part->size());
    release_leaf(*part);
  }
  left.replace_leaf(merged);
  directory_.erase(right);
  return true;
}

}  // namespace saekin::storage
