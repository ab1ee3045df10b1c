#include <string>

#include <gtest/gtest.h>

#include "storage/journal/file_reader.h"
#include "storage/journal/file_writer.h"
#include "tests/storage/recovery/memory_folder.h"

namespace saekin::storage {
namespace {

constexpr size_t zeroed_range_bytes = size_t{256} * 1024;

class JournalFile : public testing::TestWithParam<size_t> {
 protected:
  JournalFile() {
    writer_.preallocate(2'000'000);
    writer_.publish({});
    folder_.capacity_bytes = folder_.used_bytes();
  }

  void write_frame() {
    Frame frame;
    frame.add({.kind = Change::Kind::put, .key = "key", .contents = {value_}, .number = 1});
    writer_.write(frame, {});
  }

  const FileName name_{1, FileName::Kind::journal};
  const std::string value_ = std::string(GetParam(), 'v');
  MemoryFolder folder_;
  FileWriter writer_{folder_, name_, /*folder_id=*/1};
};

TEST_P(JournalFile, IsWrittenToTheEndOfTheRangeThatItsFramesHaveReached) {
  while (writer_.end() <= zeroed_range_bytes) {
    write_frame();
  }
  const size_t ranges = writer_.end() / zeroed_range_bytes + 1;
  EXPECT_EQ(folder_.files().at(name_.text()).start.size(), ranges * zeroed_range_bytes);
}

TEST_P(JournalFile, KeepsEveryFrameAndStaysWithinItsPreallocatedSpace) {
  size_t frames = 0;
  for (; writer_.preallocated_bytes() > value_.size() + 100; ++frames) {
    write_frame();
  }

  FileReader reader(folder_, name_);
  for (size_t index = 0; index < frames; ++index) {
    ASSERT_TRUE(reader.next()) << "frame " << index;
    EXPECT_EQ(reader.changes().front().contents.value, value_);
  }
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(reader.trailing_bytes(), 0);
}

// The frames end at many places in a range, and the longest ones span several ranges.
INSTANTIATE_TEST_SUITE_P(ValueBytes, JournalFile, testing::Values(13, 5000, 600'000));

}  // namespace
}  // namespace saekin::storage
