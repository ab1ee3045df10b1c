#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "storage/base/reporter.h"
#include "storage/engine/engine.h"
#include "storage/recovery/verification.h"

namespace saekin::storage {

struct Loaded {
  TimePoint time;  // This is the present. On a follower, the store's clock is behind it.
  bool rules_have_changed = false;
  size_t largest_value_bytes = 0;
  // These children have lost their record. They are still in memory, because their removal must be
  // journaled.
  std::vector<KeyName> orphans{};
};

// Loads a verified folder into an empty store that no other thread is using, and changes no file.
// It throws std::runtime_error if the folder is damaged or does not suit the store.
Loaded load_folder(Verification& verification, const std::string& path, Engine& engine,
                   bool may_drop_rules, const Reporter& reporter);

}  // namespace saekin::storage
