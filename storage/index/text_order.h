// Compares short texts in byte order. Most comparisons are settled by the first eight bytes, as one
// integer, which is several times faster than a call of memcmp.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace saekin::storage {

// Returns the first eight bytes, padded with zeros. A lower head means a lower text.
inline uint64_t head_of(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t head = 0;
  if (text.size() >= sizeof head) {
    std::memcpy(&head, text.data(), sizeof head);
  } else {
    std::copy_n(text.data(), text.size(), reinterpret_cast<char*>(&head));
  }
  return __builtin_bswap64(head);
}

// A text that is compared with many others.
class Bound {
 public:
  explicit Bound(std::string_view text) : text_(text), head_(head_of(text)) {}

  uint64_t head() const { return head_; }
  bool is_below(std::string_view other) const {
    const uint64_t other_head = head_of(other);
    return head_ != other_head ? head_ < other_head : text_ < other;
  }

 private:
  std::string_view text_;
  uint64_t head_;
};

}  // namespace saekin::storage
