#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace saekin::storage {

// Prefixes, grouped by their first byte so that a key is compared with few of them.
class PrefixSet {
 public:
  // No prefix may be empty, and there must be fewer than 65,536.
  explicit PrefixSet(std::vector<std::string> prefixes) : prefixes_(std::move(prefixes)) {
    std::ranges::sort(prefixes_);
    const auto first_byte = [](const std::string& prefix) {
      return size_t{static_cast<uint8_t>(prefix.front())};
    };
    for (size_t byte = 0; byte < starts_.size(); ++byte) {
      const auto start = std::ranges::lower_bound(prefixes_, byte, {}, first_byte);
      starts_[byte] = static_cast<uint16_t>(start - prefixes_.begin());
    }
  }

  const std::vector<std::string>& all() const { return prefixes_; }

  // The bytes are compared in a loop, because a call of memcmp takes longer for a short prefix.
  bool has_prefix_of(std::string_view key) const {
    if (key.empty()) {
      return false;
    }
    const size_t byte = static_cast<uint8_t>(key.front());
    for (size_t index = starts_[byte]; index < starts_[byte + 1]; ++index) {
      const std::string& prefix = prefixes_[index];
      if (std::ranges::mismatch(prefix, key).in1 == prefix.end()) {
        return true;
      }
    }
    return false;
  }

 private:
  std::vector<std::string> prefixes_;
  std::array<uint16_t, 257> starts_{};  // Each is the first prefix that has at least this byte.
};

}  // namespace saekin::storage
