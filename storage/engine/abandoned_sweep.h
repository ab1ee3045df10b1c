#pragma once

#include <mutex>
#include <string>

#include "storage/engine/engine.h"

namespace saekin::storage {

// If a client dies before its commit point, no SDK ever unstages its changes, because nothing lists
// them. Their holds would then last for ever. Each second, this sweep undoes the staged changes to
// records and children whose transactions can no longer commit. Thread-safe.
class AbandonedSweep {
 public:
  // Examines one staged item. Returns false if there is nothing for this thread to do.
  bool step(Engine& engine);

 private:
  std::mutex mutex_;
  UnixTime swept_at_ = 0;
  std::string position_;
};

}  // namespace saekin::storage
