// Unsigned LEB128 has seven bits of a number in each byte, lowest first. Every byte but the last
// has its top bit set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace saekin::protocol::couchbase {

inline constexpr size_t leb128_bytes_max = 5;

inline void append_leb128(size_t number, std::string& text) {
  for (; number >= 0x80; number >>= 7U) {
    text += static_cast<char>(number | 0x80U);
  }
  text += static_cast<char>(number);
}

// Removes a number from the start of `rest`. Returns nothing unless that is the shortest encoding
// of a number of 32 bits.
inline std::optional<uint32_t> take_leb128(std::string_view& rest) {
  uint64_t number = 0;
  for (size_t index = 0; index < rest.size() && index < leb128_bytes_max; ++index) {
    const auto byte = static_cast<uint8_t>(rest[index]);
    number |= uint64_t{byte & 0x7fU} << (7 * index);
    if (byte < 0x80) {
      rest.remove_prefix(index + 1);
      const bool is_valid = number <= UINT32_MAX && (byte != 0 || index == 0);
      return is_valid ? std::optional(static_cast<uint32_t>(number)) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace saekin::protocol::couchbase
