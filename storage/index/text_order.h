// Compares short texts in byte order. It compares eight bytes at a time, as one integer, which is
// several times faster than a call of memcmp.

#pragma once

#include <bit>
#include <climits>
#include <compare>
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
  } else if (text.size() >= sizeof(uint32_t)) {
    // Two loads that overlap are faster than a copy of a varying length.
    const size_t last_offset = text.size() - sizeof(uint32_t);
    uint32_t first = 0;
    uint32_t last = 0;
    std::memcpy(&first, text.data(), sizeof first);
    std::memcpy(&last, text.data() + last_offset, sizeof last);
    head = first | uint64_t{last} << (CHAR_BIT * last_offset);
  } else {
    for (size_t index = 0; index < text.size(); ++index) {
      head |= uint64_t{static_cast<uint8_t>(text[index])} << (CHAR_BIT * index);
    }
  }
  return __builtin_bswap64(head);
}

// A text that is compared with many others.
class Bound {
 public:
  explicit Bound(std::string_view text) : text_(text), head_(head_of(text)) {}

  uint64_t head() const { return head_; }
  std::strong_ordering compare(std::string_view other) const {
    std::string_view own = text_;
    std::strong_ordering order = head_ <=> head_of(other);
    while (std::is_eq(order) && own.size() > sizeof head_ && other.size() > sizeof head_) {
      own.remove_prefix(sizeof head_);
      other.remove_prefix(sizeof head_);
      order = head_of(own) <=> head_of(other);
    }
    return std::is_neq(order) ? order : own.size() <=> other.size();
  }
  bool is_below(std::string_view other) const { return std::is_lt(compare(other)); }

 private:
  std::string_view text_;
  uint64_t head_;
};

}  // namespace saekin::storage
