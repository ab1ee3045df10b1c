#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

namespace saekin::storage {

// Copies of many short texts in one buffer. It is several times faster than a vector of strings.
class TextList {
 public:
  size_t size() const { return bounds_.size() - 1; }
  // The view is valid until the next push_back().
  std::string_view operator[](size_t index) const {
    return {bytes_.data() + bounds_[index], bytes_.data() + bounds_[index + 1]};
  }
  // Returns all the texts, with nothing between them.
  std::string_view joined() const { return {bytes_.data(), bounds_.back()}; }

  void push_back(std::string_view text) {
    const size_t start = bounds_.back();
    if (start + text.size() > bytes_.size()) {
      bytes_.resize(std::max(first_bytes, 2 * (start + text.size())));
    }
    std::copy_n(text.data(), text.size(), bytes_.data() + start);
    bounds_.push_back(start + text.size());
  }

 private:
  static constexpr size_t first_bytes = 1000;

  std::vector<char> bytes_;
  std::vector<size_t> bounds_{0};  // Each text runs from one of these offsets to the next.
};

}  // namespace saekin::storage
