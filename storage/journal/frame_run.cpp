#include "storage/journal/frame_run.h"

#include <absl/strings/str_cat.h>

#include <cstring>
#include <vector>

#include "storage/journal/entry.h"

namespace saekin::storage {

bool for_each_frame(const FrameRun& run, absl::FunctionRef<bool(const CheckedFrame&)> visit) {
  std::vector<Change> changes;
  for (std::string_view rest = run.bytes; !rest.empty();) {
    const uint64_t offset = run.offset + (run.bytes.size() - rest.size());
    const auto require = [&](bool holds, const char* otherwise) {
      if (!holds) {
        throw BadFrames(
            absl::StrCat("the frame at offset ", offset, " of ", run.file.text(), " ", otherwise));
      }
    };
    FrameHeader header;
    require(rest.size() > sizeof header, "is cut short");
    std::memcpy(static_cast<void*>(&header), rest.data(), sizeof header);
    require(header.entry_bytes <= rest.size() - sizeof header, "is cut short");
    const std::string_view frame = rest.substr(0, sizeof header + header.entry_bytes);
    require(header.checksum == frame_checksum(frame, run.file, offset),
            "is damaged: the checksum does not match");

    const std::string_view entries = frame.substr(sizeof header);
    const Decoding verdict = decode_entries(entries, format_version, changes);
    require(verdict != Decoding::too_new, "needs a newer saekin");
    require(verdict == Decoding::ok && !changes.empty(), "is malformed");
    if (!visit({header, entries, changes})) {
      return false;
    }
    rest.remove_prefix(frame.size());
  }
  return true;
}

}  // namespace saekin::storage
