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

// Whether the folder's rules were applied to a running server, and the store's do not replace them.
// That is so if the store has the rules that were in that server's file, or has no rules.
bool has_newer_rules(const Verification& verification, const Engine& engine, bool may_drop_rules);

// Loads a verified folder into an empty store that no other thread is using, and changes no file.
// It throws std::runtime_error if the folder is damaged or does not suit the store.
Loaded load_folder(Verification& verification, const std::string& path, Engine& engine,
                   bool may_drop_rules, const Reporter& reporter);
// Does the same only to see whether it throws. Like a start, it prefers the folder's newer rules.
void try_to_load(Verification& verification, const std::string& path, Engine& engine,
                 bool may_drop_rules);

}  // namespace saekin::storage
