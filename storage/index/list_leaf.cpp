#include "storage/index/list_leaf.h"

#include <algorithm>
#include <cassert>
#include <compare>
#include <cstring>
#include <span>

#include "storage/index/text_order.h"

namespace saekin::storage {

UnixTime ListLeaf::expiry(size_t index) const {
  UnixTime time = never;
  if (has_expiries_) {
    std::memcpy(&time, start() + expiry_offset(index), sizeof time);
  }
  return time;
}

void ListLeaf::set_expiry(size_t index, UnixTime expiry) {
  assert(has_expiries_ || expiry == never);
  if (has_expiries_) {
    std::memcpy(start() + expiry_offset(index), &expiry, sizeof expiry);
  }
}

size_t ListLeaf::bytes_at(size_t index, size_t first) const {
  const ListEntry stored = entry(index);
  const size_t alone_bytes = bytes_for(stored.list.size() + stored.member.size(), has_expiries_);
  const bool shares_name = index != first && continues_list(index);
  return alone_bytes - (shares_name ? 1 + stored.list.size() : 0);
}

size_t ListLeaf::upper_bound(const ListEntry& bound) const {
  const Bound list(bound.list);
  const Bound member(bound.member);
  Offset same_list = 0;  // Once the search has met the bound's list, this is its name's offset.
  const auto is_above_bound = [&](Slot other) {
    if (other.list != same_list) {
      const std::string_view name = text_at(other.list);
      if (name.size() != bound.list.size()) {
        return name.size() > bound.list.size();
      }
      if (const std::strong_ordering order = list.compare(name); std::is_neq(order)) {
        return std::is_lt(order);
      }
      same_list = other.list;
    }
    return member.is_below(text_at(other.member));
  };

  size_t low = 0;
  size_t high = size_;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (is_above_bound(slot(middle))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void ListLeaf::insert(size_t index, const ListEntry& added, UnixTime expiry) {
  const Slot new_slot{.list = find_or_store_name(index, added.list),
                      .member = store(added.member, expiry_bytes())};
  assert(used_bytes() + sizeof(Slot) <= bytes);
  Slot* const last = slots_end() - size_;
  *std::copy(last, slots_end() - index, last - 1) = new_slot;
  ++size_;
  set_expiry(index, expiry);
}

void ListLeaf::assign(const ListLeaf& other) {
  size_ = other.size_;
  texts_end_ = other.texts_end_;
  std::copy(other.start() + sizeof(ListLeaf), other.start() + texts_end_,
            start() + sizeof(ListLeaf));
  std::copy(other.slots_end() - size_, other.slots_end(), slots_end() - size_);
}

void ListLeaf::append(const ListLeaf& other, size_t first, size_t end) {
  for (size_t index = first; index < end; ++index) {
    insert(size_, other.entry(index), other.expiry(index));
  }
}

void ListLeaf::erase(size_t index) {
  const Slot erased = slot(index);
  const bool shares_name = continues_list(index) || continues_list(index + 1);
  std::copy_backward(slots_end() - size_, slots_end() - index - 1, slots_end() - index);
  --size_;

  // A name is stored before its members, so discarding the member does not move the name.
  discard(erased.member, expiry_bytes());
  if (!shares_name) {
    discard(erased.list, 0);
  }
}

void ListLeaf::prepare_to_shrink(size_t capacity_bytes) {
  assert(used_bytes() <= capacity_bytes && capacity_bytes < bytes);
  auto* const new_end = reinterpret_cast<Slot*>(start() + capacity_bytes);
  std::copy(slots_end() - size_, slots_end(), new_end - size_);
}

// If the leaf has the name, it belongs to an entry beside `index`, where the new entry will go.
ListLeaf::Offset ListLeaf::find_or_store_name(size_t index, std::string_view name) {
  if (index != 0 && entry(index - 1).list == name) {
    return slot(index - 1).list;
  }
  if (index != size_ && entry(index).list == name) {
    return slot(index).list;
  }
  return store(name, 0);
}

// Appends the text, and leaves space for `extra_bytes` after it.
ListLeaf::Offset ListLeaf::store(std::string_view text, size_t extra_bytes) {
  const Offset offset = texts_end_;
  start()[offset] = static_cast<char>(text.size());
  std::copy_n(text.data(), text.size(), start() + offset + 1);
  texts_end_ += static_cast<Offset>(1 + text.size() + extra_bytes);
  return offset;
}

// Removes what store() has added, and closes the gap.
void ListLeaf::discard(Offset offset, size_t extra_bytes) {
  const auto gap_bytes = static_cast<Offset>(1 + text_at(offset).size() + extra_bytes);
  std::copy(start() + offset + gap_bytes, start() + texts_end_, start() + offset);
  texts_end_ -= gap_bytes;
  for (Slot& other : std::span(slots_end() - size_, size_)) {
    other.list -= other.list > offset ? gap_bytes : 0;
    other.member -= other.member > offset ? gap_bytes : 0;
  }
}

}  // namespace saekin::storage
