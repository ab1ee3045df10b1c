#include "storage/recovery/repair.h"

#include <algorithm>
#include <string>

#include "storage/journal/skip.h"

namespace saekin::storage {
namespace {

// After a failed sync, Linux keeps the pages in its cache but marks them clean. They can be read,
// yet no later sync would write them. Writing them again makes the next sync do that.
void rewrite_unsynced_tail(Folder& folder, const FileReader& journal) {
  constexpr uint64_t step_bytes = uint64_t{256} * 1024;
  const std::unique_ptr<File> file = folder.open(journal.name().text(), Folder::Access::write);
  const uint64_t end =
      std::min(file->size(), journal.size() + frame_header_bytes(journal.version()));
  std::string bytes;
  for (uint64_t offset = journal.header()->synced_bytes; offset < end; offset += step_bytes) {
    bytes.resize(std::min(step_bytes, end - offset));
    bytes.resize(file->read(offset, bytes));
    file->write(offset, bytes);
  }
  if (!bytes.empty()) {
    file->sync();
  }
}

}  // namespace

std::unique_ptr<FileWriter> reopen_last_journal(Folder& folder, const Verification& verification,
                                                const Reporter& reporter) {
  if (verification.torn_tail) {
    reporter.warn(*verification.torn_tail + ": dropping it");
  }
  for (const Verification::JournalFile& journal : verification.journals) {
    rewrite_unsynced_tail(folder, journal.reader);
  }
  const auto& [reader, clock] = verification.journals.back();
  auto file = std::make_unique<FileWriter>(folder, reader.name(), *reader.header(), reader.size());
  file->sync_with_header({clock, verification.cas, verification.clock_offset});
  for (const FileName& name : list_data_files(folder)) {
    if (name.generation > reader.name().generation) {
      folder.remove(name.text());
    }
  }
  folder.sync();  // The snapshot may have got its name after the folder was last synced.
  for (const FileName& name : list_data_files(folder)) {
    if (name.is_partial || name.generation < verification.snapshot->name().generation) {
      folder.remove(name.text());
    }
  }
  return file;
}

uint64_t finish_skipping(Folder& folder, const Verification& verification) {
  uint64_t skipped_bytes = 0;
  const auto finish = [&](const FileReader& file) {
    if (file.skipped_bytes() != 0) {
      skip_frames(folder, file, file.boundary());
      skipped_bytes += file.skipped_bytes();
    }
  };
  finish(*verification.snapshot);
  for (const Verification::JournalFile& journal : verification.journals) {
    finish(journal.reader);
  }
  return skipped_bytes;
}

}  // namespace saekin::storage
