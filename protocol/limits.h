#pragma once

#include <cstddef>

namespace saekin::protocol {

inline constexpr size_t key_bytes_max = 250;

}  // namespace saekin::protocol
