#include <string>

#include <gtest/gtest.h>

#include "storage/journal/file_reader.h"
#include "storage/journal/file_writer.h"
#include "tests/storage/recovery/memory_folder.h"

namespace saekin::storage {
namespace {

// The writer fills ranges of 256 KiB with zeros ahead of its frames. The parameter is a value's
// size, so frames end at many places in a range, and some span several ranges.
class JournalFile : public testing::TestWithParam<size_t> {};

TEST_P(JournalFile, KeepsEveryFrameAndStaysWithinItsPreallocatedSpace) {
  constexpr uint64_t preallocated_bytes = 2'000'000;
  const FileName name{1, FileName::Kind::journal};
  MemoryFolder folder;
  FileWriter writer(folder, name, /*folder_id=*/1);
  writer.preallocate(preallocated_bytes);
  writer.publish({});
  folder.capacity_bytes = folder.used_bytes();

  const std::string value(GetParam(), 'v');
  size_t frames = 0;
  for (; writer.preallocated_bytes() > value.size() + 100; ++frames) {
    Frame frame;
    frame.add({.kind = Change::Kind::put, .key = "key", .contents = {value}, .number = 1});
    writer.write(frame, {});
  }

  FileReader reader(folder, name);
  for (size_t index = 0; index < frames; ++index) {
    ASSERT_TRUE(reader.next()) << "frame " << index;
    EXPECT_EQ(reader.changes().front().contents.value, value);
  }
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(reader.trailing_bytes(), 0);
}
INSTANTIATE_TEST_SUITE_P(ValueBytes, JournalFile, testing::Values(13, 5000, 600'000));

}  // namespace
}  // namespace saekin::storage
