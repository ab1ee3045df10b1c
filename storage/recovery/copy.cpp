#include "storage/recovery/copy.h"

#include <stdexcept>

#include "storage/journal/file_writer.h"
#include "storage/recovery/manifest.h"

namespace saekin::storage {
namespace {

// Returns the header of the last frame.
FrameHeader copy_frames(FileReader& reader, FileWriter& writer) {
  Frame frame;
  while (reader.next()) {
    frame.add_encoded(reader.encoded_entries());
    writer.write(frame, reader.frame());
  }
  reader.check_finished();
  return reader.frame();
}

Manifest manifest_for_copy(const Verification& verification) {
  const auto& [snapshot, journals] = std::tie(verification.snapshot, verification.journals);
  const uint64_t first = (snapshot ? *snapshot : journals.front().reader).name().generation;
  const uint64_t last = journals.empty() ? first : journals.back().reader.name().generation;
  return {.folder_id = new_folder_id(), .snapshot_generation = first, .journal_generation = last};
}

}  // namespace

void copy_valid_part(Verification& verification, Folder& destination) {
  if (!list_data_files(destination).empty()) {
    throw std::runtime_error(destination.path() + " holds data already; name a new folder");
  }
  if (!verification.snapshot && verification.journals.empty()) {
    throw std::runtime_error("there is no snapshot and no journal to copy");
  }
  const Manifest manifest = manifest_for_copy(verification);
  create_manifest(destination, manifest);

  if (verification.journals.empty()) {
    FileWriter(destination, {manifest.journal_generation, FileName::Kind::journal},
               manifest.folder_id)
        .publish({.cas = verification.cas});
  }
  for (auto& [reader, clock] : verification.journals) {
    FileWriter writer(destination, reader.name(), manifest.folder_id, reader.version());
    const FrameHeader last = copy_frames(reader, writer);
    if (reader.name().generation != manifest.journal_generation) {
      writer.seal({.clock = clock, .term = last.term, .end_position = last.end_position});
    }
    writer.publish({clock, verification.cas, verification.clock_offset});
  }

  std::optional<FileReader>& snapshot = verification.snapshot;
  FileWriter writer(destination, {manifest.snapshot_generation, FileName::Kind::snapshot},
                    manifest.folder_id, snapshot ? snapshot->version() : format_version);
  writer.seal(snapshot ? copy_frames(*snapshot, writer) : FrameHeader());
  writer.publish({});
}

}  // namespace saekin::storage
