#include "storage/engine/dropped_sweep.h"

#include <vector>

#include "storage/engine/removal.h"

namespace saekin::storage {

bool DroppedSweep::step(Engine& engine) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || version_swept_ == engine.version_of_last_drop) {
    return false;
  }
  if (version_of_walk_ == version_swept_) {
    version_of_walk_ = engine.version_of_last_drop;
  }

  std::vector<KeyName> dropped;
  const bool has_more = engine.shards.walk(cursor_, [&](const Item& item) {
    if (!engine.has_collection(item.collection())) {
      dropped.push_back(item.name());
    }
  });
  if (!has_more) {
    version_swept_ = version_of_walk_;
    cursor_ = {};
  }
  for (const KeyName& name : dropped) {
    static_cast<void>(remove_stored(engine, engine.rules.route(name), Origin::purge));
  }
  return true;
}

}  // namespace saekin::storage
