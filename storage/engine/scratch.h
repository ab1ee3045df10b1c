#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/table/item.h"

namespace saekin::storage {

// Holds the bytes that a plan computes, until the plan has been committed. The first few bytes need
// no allocation.
class Scratch {
 public:
  Scratch() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the buffer.
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Makes sure that this many bytes need no further allocation. Nothing may be in use.
  void reserve(size_t bytes) {
    if (bytes > space_.size()) {
      reserved_ = std::make_unique_for_overwrite<Bytes>(bytes);
      space_ = {reserved_.get(), bytes};
    }
  }

  char* allocate(size_t bytes) {
    if (bytes > space_.size() - used_bytes_) {
      return allocate_on_heap(bytes);
    }
    return space_.data() + std::exchange(used_bytes_, used_bytes_ + bytes);
  }

  std::string_view copy(std::string_view text, std::string_view more_text = {}) {
    char* const start = allocate(text.size() + more_text.size());
    return {start, std::ranges::copy(more_text, std::ranges::copy(text, start).out).out};
  }

  std::string_view copy_value(const Item& item) {
    char* const start = allocate(item.value_bytes());
    item.copy_value(start);
    return {start, item.value_bytes()};
  }

  // Returns the item's value with `addition` at its end, or at its start.
  std::string_view join(const Item& item, std::string_view addition, bool at_end) {
    const size_t bytes = item.value_bytes() + addition.size();
    char* const start = allocate(bytes);
    item.copy_value(start + (at_end ? 0 : addition.size()));
    std::ranges::copy(addition, start + (at_end ? item.value_bytes() : 0));
    return {start, bytes};
  }

  std::string_view copy_xattrs(const Item& item) {
    char* const start = allocate(item.xattrs_bytes());
    item.copy_xattrs(start);
    return {start, item.xattrs_bytes()};
  }
  // Returns all that the journal needs to store the item again.
  Contents copy_contents(const Item& item) {
    return {.value = copy_value(item),
            .flags = item.flags(),
            .expiry = item.expiry,
            .xattrs = copy_xattrs(item),
            .is_tombstone = item.is_tombstone()};
  }
  std::string_view copy_index_keys(const Item& item) {
    char* const start = allocate(item.index_keys_bytes());
    item.copy_index_keys(start);
    return {start, item.index_keys_bytes()};
  }

  void clear() {
    used_bytes_ = 0;
    heap_.clear();
  }

 private:
  using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): a container would zero the bytes.

  [[gnu::noinline]] char* allocate_on_heap(size_t bytes) {
    return heap_.emplace_back(std::make_unique_for_overwrite<Bytes>(bytes)).get();
  }

  size_t used_bytes_ = 0;
  std::vector<std::unique_ptr<Bytes>> heap_;
  std::unique_ptr<Bytes> reserved_;
  std::array<char, 256> buffer_;
  std::span<char> space_{buffer_};  // This is the buffer, or the reserved bytes.
};

}  // namespace saekin::storage
