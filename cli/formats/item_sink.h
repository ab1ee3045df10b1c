#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>

#include "cli/remote/item.h"

namespace saekin::cli {

// One record of a file is at fault, and the others can still be read. Any other exception from a
// reader means that the whole file is unusable.
struct BadRecord : std::runtime_error {
  using runtime_error::runtime_error;
};

// Receives what a reader finds in a file.
struct ItemSink {
  std::function<void(Item&)> add;
  std::function<void(uint64_t line, std::string_view reason)> refuse;
};

}  // namespace saekin::cli
