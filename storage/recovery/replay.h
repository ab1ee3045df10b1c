#pragma once

#include "storage/base/reporter.h"
#include "storage/engine/engine.h"
#include "storage/recovery/headroom.h"
#include "storage/recovery/verification.h"

namespace saekin::storage {

// Applies a folder's changes to an empty store. It checks no rule and builds no index, because a
// snapshot can break the rules until its journal has been applied as well. It uses up to four
// threads.
//
// A pending flush is set again. If its time has come, its items are left out, and it runs at the
// next step of the clock. Returns the size of the largest value.
size_t replay(const Verification& verification, Engine& engine, Headroom& headroom,
              const Reporter& reporter);

}  // namespace saekin::storage
