#pragma once

#include <cstddef>
#include <cstdint>

namespace saekin::server {

// Why a read or write could move nothing. With TLS, a read may need to write first.
enum class Obstacle : uint8_t { none, needs_read, needs_write, closed };

struct Transfer {
  size_t bytes = 0;
  Obstacle obstacle = Obstacle::none;
};

}  // namespace saekin::server
