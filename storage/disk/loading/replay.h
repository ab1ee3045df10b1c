#pragma once

#include "storage/disk/loading/headroom.h"
#include "storage/disk/loading/survey.h"
#include "storage/disk/reporter.h"
#include "storage/store.h"

namespace saekin::storage {

// Puts a folder's items in an empty store, just as they were written. The rules have no say yet,
// since a snapshot on its own can break them.
//
// A flush that was waiting is not set again. Returns whether its time has come, in which case it
// has been applied.
bool replay(Survey& survey, Store& store, Headroom& headroom, const Reporter& reporter);

}  // namespace saekin::storage
