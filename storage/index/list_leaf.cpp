#include "storage/index/list_leaf.h"

#include <algorithm>
#include <cassert>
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

size_t ListLeaf::upper_bound(std::string_view bound_text) const {
  const Bound bound(bound_text);
  size_t low = 0;
  size_t high = size_;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (bound.is_below(text(middle))) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void ListLeaf::insert(size_t index, std::string_view new_text, UnixTime expiry) {
  assert(used_bytes() + bytes_for(new_text.size(), has_expiries_) <= bytes);
  char* const entry = start() + entries_end_;
  *entry = static_cast<char>(new_text.size());
  std::copy_n(new_text.data(), new_text.size(), entry + 1);

  Offset* const last = offsets_end() - size_;
  *std::copy(last, offsets_end() - index, last - 1) = entries_end_;
  ++size_;
  entries_end_ += static_cast<uint16_t>(bytes_at(index) - sizeof(Offset));
  set_expiry(index, expiry);
}

void ListLeaf::assign(const ListLeaf& other) {
  size_ = other.size_;
  entries_end_ = other.entries_end_;
  std::copy(other.start() + sizeof(ListLeaf), other.start() + entries_end_,
            start() + sizeof(ListLeaf));
  std::copy(other.offsets_end() - size_, other.offsets_end(), offsets_end() - size_);
}

void ListLeaf::append(const ListLeaf& other, size_t first, size_t end) {
  for (size_t index = first; index < end; ++index) {
    insert(size_, other.text(index), other.expiry(index));
  }
}

void ListLeaf::erase(size_t index) {
  const Offset gap = offset(index);
  const auto gap_bytes = static_cast<Offset>(bytes_at(index) - sizeof(Offset));
  std::copy(start() + gap + gap_bytes, start() + entries_end_, start() + gap);
  entries_end_ -= gap_bytes;

  std::copy_backward(offsets_end() - size_, offsets_end() - index - 1, offsets_end() - index);
  --size_;
  for (Offset& other : std::span(offsets_end() - size_, size_)) {
    other -= other > gap ? gap_bytes : 0;
  }
}

void ListLeaf::prepare_to_shrink(size_t capacity_bytes) {
  assert(used_bytes() <= capacity_bytes && capacity_bytes < bytes);
  auto* const new_end = reinterpret_cast<Offset*>(start() + capacity_bytes);
  std::copy(offsets_end() - size_, offsets_end(), new_end - size_);
}

}  // namespace saekin::storage
