#include "storage/replica/full_copy.h"

namespace saekin::storage {
namespace {

// The node may take snapshots of its old data in the meantime, and those must stay older.
constexpr uint64_t generations_skipped = 100;
// One long sync at the end would look like a dead node to the leader.
constexpr uint64_t bytes_between_syncs = uint64_t{16} * 1024 * 1024;

FileName name_for_copy(const Folder& folder) {
  return {list_data_files(folder).back().generation + generations_skipped,
          FileName::Kind::snapshot};
}

}  // namespace

FullCopy::FullCopy(Folder& folder, uint64_t folder_id)
    : folder_(folder), folder_id_(folder_id), file_(folder, name_for_copy(folder), folder_id) {}

void FullCopy::add(const FrameRun& run) {
  if (run.offset != (run.file == source_ ? source_offset_ : sizeof(FileHeader))) {
    throw BadFrames("a frame of the full copy is missing");
  }
  source_ = run.file;
  source_offset_ = run.offset + run.bytes.size();
  for_each_frame(run, [&](const CheckedFrame& frame) {
    last_header_ = frame.header;
    frame_.add_encoded(frame.entries);
    file_.write(frame_, frame.header);
    return true;
  });
  if (file_.end() - synced_bytes_ >= bytes_between_syncs) {
    file_.sync();
    synced_bytes_ = file_.end();
  }
}

// A load ignores an empty journal that follows no snapshot.
void FullCopy::publish(Position end) {
  if (last_header_.end_position != end || last_header_.term == 0) {
    throw BadFrames("the end of the full copy is missing");
  }
  const HighWater high_water{.clock = last_header_.clock};
  FileWriter(folder_, {file_.name().generation, FileName::Kind::journal}, folder_id_)
      .publish(high_water);
  file_.seal(last_header_);
  file_.publish(high_water);
}

}  // namespace saekin::storage
