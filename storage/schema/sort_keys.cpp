#include "storage/schema/sort_keys.h"

#include <openssl/sha.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <new>

namespace saekin::storage {
namespace {

// A positive number is two bytes of exponent, and then the bits of the mantissa after its leading
// one, seven to a byte. A byte's lowest bit says that another follows. A negative number is the
// same with every bit inverted, and zero is one byte between the two.
constexpr uint8_t zero_byte = 0x80;
constexpr int exponent_bias = 0xc000;
constexpr size_t exponent_bytes = 2;
constexpr int word_bits = std::numeric_limits<uint64_t>::digits;
constexpr unsigned bits_per_byte = 7;

constexpr size_t digest_bytes = 24;

// The number is `mantissa` times 2 to the power of `exponent` - 64. The top bit must be set.
std::string encode_number(bool is_negative, int exponent, uint64_t mantissa) {
  std::string key;
  const auto add = [&](uint64_t byte) { key += static_cast<char>(is_negative ? ~byte : byte); };
  const auto biased = static_cast<unsigned>(exponent + exponent_bias);
  add(biased >> 8U);
  add(biased);
  uint64_t rest = mantissa << 1U;
  do {
    const uint64_t bits = rest >> (word_bits - bits_per_byte);
    rest <<= bits_per_byte;
    add((bits << 1U) | (rest != 0 ? 1U : 0U));
  } while (rest != 0);
  return key;
}

std::string encode_integer(bool is_negative, uint64_t magnitude) {
  if (magnitude == 0) {
    return {static_cast<char>(zero_byte)};
  }
  const int zeros = std::countl_zero(magnitude);
  return encode_number(is_negative, word_bits - zeros, magnitude << static_cast<unsigned>(zeros));
}

size_t bytes_of_number(std::string_view member) {
  const auto first = static_cast<uint8_t>(member.front());
  if (first == zero_byte) {
    return 1;
  }
  const unsigned more_follows = first > zero_byte ? 1 : 0;
  size_t last = exponent_bytes;
  while ((static_cast<uint8_t>(member[last]) & 1U) == more_follows) {
    ++last;
  }
  return last + 1;
}

}  // namespace

std::string sort_key_of(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return encode_integer(number < 0, number < 0 ? 0 - bits : bits);
}

std::string sort_key_of(uint64_t number) {
  return encode_integer(false, number);
}

std::string sort_key_of(double number) {
  if (number == 0) {
    return encode_integer(false, 0);
  }
  int exponent = 0;
  const double fraction = std::frexp(std::abs(number), &exponent);
  return encode_number(number < 0, exponent,
                       static_cast<uint64_t>(std::ldexp(fraction, word_bits)));
}

std::string sort_key_of_text(std::string_view text) {
  return start_of_sort_key(text) + '\0';
}

// Each byte is raised by one, so that a zero byte can end the text. UTF-8 has no byte 0xff.
std::string start_of_sort_key(std::string_view text) {
  std::string key(text.substr(0, order_text_bytes_max));
  for (char& byte : key) {
    byte = static_cast<char>(static_cast<uint8_t>(byte) + 1);
  }
  return key;
}

// Of two numbers without leading zeros, the shorter is the lower.
std::string sort_key_of_id(std::string_view id, const RecordSchema& record) {
  return std::string(record.has_digit_ids ? 1 : 0, static_cast<char>(id.size())).append(id);
}

ViewMember split_member(std::string_view member, const ViewSchema& view,
                        const RecordSchema& record) {
  size_t order_bytes = 0;
  if (!view.order.empty()) {
    order_bytes = view.orders_numbers ? bytes_of_number(member) : member.find('\0') + 1;
  }
  return {member.substr(0, order_bytes),
          member.substr(order_bytes + (record.has_digit_ids ? 1 : 0))};
}

// The first byte gives the sign and the number of bytes that follow. Those are the sum in two's
// complement, without the leading bytes that only repeat the sign.
std::string sort_key_of_sum(absl::int128 sum) {
  const absl::int128 sign = sum < 0 ? -1 : 0;
  int length = 0;
  for (absl::int128 rest = sum; rest != sign; rest >>= 8) {
    ++length;
  }
  std::string key(1, static_cast<char>(sum < 0 ? zero_byte - 1 - length : zero_byte + length));
  while (length-- != 0) {
    key += static_cast<char>(sum >> (8 * length));
  }
  return key;
}

RankingMember split_ranking_member(std::string_view member) {
  const auto first = static_cast<uint8_t>(member.front());
  const bool is_negative = first < zero_byte;
  const size_t length = is_negative ? zero_byte - 1 - first : first - zero_byte;
  absl::uint128 bits = is_negative ? absl::Uint128Max() : 0;
  for (const char byte : member.substr(1, length)) {
    bits = (bits << 8) | static_cast<uint8_t>(byte);
  }
  return {static_cast<absl::int128>(bits), member.substr(1 + length)};
}

// The digest is cryptographic, so that no client can make two groups share a list.
std::string list_of_group(std::string_view group) {
  if (group.size() < digest_bytes) {
    return std::string(group);
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(group.data()), group.size(), digest.data()) ==
      nullptr) {
    throw std::bad_alloc();
  }
  return {digest.begin(), digest.begin() + digest_bytes};
}

}  // namespace saekin::storage
