#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "storage/memory/chunk.h"

namespace saekin::storage {

// One cache line of the hash table. Each slot has a tag, which is one byte of an item's hash, and
// the item's address. A bucket of zeros is empty.
class alignas(cache_line_bytes) Bucket {
 public:
  static constexpr size_t slots = 10;
  static constexpr unsigned address_bits = 40;
  static constexpr uint8_t empty_tag = 0;

  // A set of slots. Its bit n stands for slot n.
  class Slots {
   public:
    explicit Slots(unsigned bits) : bits_(bits) {}
    bool empty() const { return bits_ == 0; }
    size_t take_first() {
      const auto slot = static_cast<size_t>(std::countr_zero(bits_));
      bits_ &= bits_ - 1;
      return slot;
    }

   private:
    unsigned bits_;
  };

  [[gnu::always_inline]] Slots slots_with(uint8_t tag) const { return slots_where(tags() == tag); }
  // Returns the slots that have `first_tag`, or one of the tags after it.
  Slots slots_with(uint8_t first_tag, uint8_t tag_count) const {
    return slots_where(tags() - first_tag < tag_count);
  }

  [[gnu::always_inline]] uint64_t address(size_t slot) const {
    return uint64_t{high_[slot]} << 32U | low_[slot];
  }

  void set(size_t slot, uint8_t tag, uint64_t address) {
    tags_[slot] = tag;
    high_[slot] = static_cast<uint8_t>(address >> 32U);
    low_[slot] = static_cast<uint32_t>(address);
  }
  void clear(size_t slot) { tags_[slot] = empty_tag; }

  // An item that finds a bucket full overflows to the next one. The bucket counts such items, so a
  // removal needs no tombstone. It also notes their tags, so most searches for an absent key end
  // at the first bucket.
  [[gnu::always_inline]] bool may_have_overflowed(uint8_t tag) const {
    return (overflowed_tags_ & bit_for(tag)) != 0;
  }
  void add_overflow(uint8_t tag) {
    ++overflowed_items_;
    overflowed_tags_ |= bit_for(tag);
  }
  void remove_overflow() {
    if (--overflowed_items_ == 0) {
      overflowed_tags_ = 0;
    }
  }

 private:
  // The compiler compares all these bytes in one instruction. A loop over the tags would be slower,
  // because the position of a match cannot be predicted.
  using Bytes [[gnu::vector_size(16), gnu::may_alias]] = uint8_t;

  static uint16_t bit_for(uint8_t tag) { return static_cast<uint16_t>(1U << (tag % 16U)); }

  // Returns the tags, followed by bytes that have no meaning.
  [[gnu::always_inline]] Bytes tags() const { return *reinterpret_cast<const Bytes*>(this); }

  // Multiplying by `gather` moves the lowest bit of each of eight bytes into the highest byte.
  static Slots slots_where(auto matches) {
    static_assert(std::endian::native == std::endian::little);
    constexpr uint64_t gather = 0x0102040810204080;
    const auto [first, second] = std::bit_cast<std::array<uint64_t, 2>>(matches & 1);
    const uint64_t bits = (first * gather >> 56U) | (second * gather >> 56U) << 8U;
    return Slots(static_cast<unsigned>(bits % (1U << slots)));
  }

  std::array<uint8_t, slots> tags_;
  std::array<uint8_t, slots> high_;
  std::array<uint32_t, slots> low_;
  uint16_t overflowed_items_;
  uint16_t overflowed_tags_;
};

static_assert(sizeof(Bucket) == cache_line_bytes);

}  // namespace saekin::storage
