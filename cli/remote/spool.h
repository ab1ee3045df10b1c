#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "cli/local/file.h"
#include "cli/remote/item.h"

namespace saekin::cli {

// Holds items in a temporary file, so that the memory needed does not grow with their number.
class Spool {
 public:
  void add(const Item& item);
  uint64_t size() const { return size_; }
  // Visits the items in the order in which they were added. No item may be added afterwards.
  void for_each(const std::function<void(Item&)>& visit);

 private:
  std::optional<File> file_;  // It is created for the first item.
  uint64_t size_ = 0;
};

}  // namespace saekin::cli
