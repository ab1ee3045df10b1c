#pragma once

#include <cstdint>
#include <mutex>

#include "storage/engine/engine.h"

namespace saekin::storage {

// Frees the items of dropped collections, by walking the whole table after each drop. Thread-safe.
class DroppedSweep {
 public:
  // Visits a few hundred items. Returns false if there is nothing for this thread to do.
  bool step(Engine& engine);

 private:
  std::mutex mutex_;
  uint64_t version_swept_ = 0;    // The drops up to this version of the collections are done.
  uint64_t version_of_walk_ = 0;  // The walk in progress covers the drops up to this version.
  Cursor cursor_;
};

}  // namespace saekin::storage
