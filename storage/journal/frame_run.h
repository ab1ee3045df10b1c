// A leader sends frames exactly as its files hold them. The follower checks them with the same
// checksums, so damage on the leader's disk and damage on the way are found alike.

#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>

#include "storage/journal/layout.h"
#include "storage/journal/write_batch.h"

namespace saekin::storage {

// Whole frames that follow each other in one file. None is a seal.
struct FrameRun {
  FileName file{};
  uint64_t offset = 0;
  std::string_view bytes{};
};

struct CheckedFrame {
  FrameHeader header;
  std::string_view entries;
  std::span<const Change> changes;
};

// Frames are damaged, or do not continue the journal that they were sent for.
class BadFrames : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Visits the frames until `visit` returns false, and then returns false too. Throws BadFrames.
bool for_each_frame(const FrameRun& run, absl::FunctionRef<bool(const CheckedFrame&)> visit);

}  // namespace saekin::storage
