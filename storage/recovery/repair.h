// Finishes what a crash has left unfinished in a folder, once its load has succeeded.

#pragma once

#include <cstdint>
#include <memory>

#include "storage/base/reporter.h"
#include "storage/journal/file_writer.h"
#include "storage/recovery/verification.h"

namespace saekin::storage {

// Cuts the journal after its valid part, and removes the files that follow it or are obsolete.
std::unique_ptr<FileWriter> reopen_last_journal(Folder& folder, const Verification& verification,
                                                const Reporter& reporter);

// An earlier run may have stopped before it freed the space of frames that it had skipped. This
// frees it, and returns the size of all the skipped frames.
uint64_t finish_skipping(Folder& folder, const Verification& verification);

}  // namespace saekin::storage
