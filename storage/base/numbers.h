#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace saekin::storage {

// Returns nothing unless the whole text is one number that fits the type.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace saekin::storage
