#pragma once

#include "storage/engine/engine.h"

namespace saekin::storage {

// Runs the pending flush if it is due, and then sets the clock. It does nothing on a follower.
void advance_engine_clock(Engine& engine, TimePoint now);

}  // namespace saekin::storage
