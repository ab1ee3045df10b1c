#pragma once

#include "storage/journal/folder.h"
#include "storage/journal/history.h"
#include "storage/recovery/manifest.h"

namespace saekin::storage {

// Drops every frame from the place on, in a folder that no journal is writing to. A crash leaves a
// valid folder that is only partly cut. `manifest` must be the folder's, apart from its journal.
void cut_journals(Folder& folder, Manifest manifest, const FramePlace& place);

}  // namespace saekin::storage
