// A journal or a snapshot is a header followed by frames. docs/data-format.md specifies both. Every
// released version must stay readable, so a change here needs a new version.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/base/expiry.h"
#include "storage/base/position.h"
#include "storage/journal/file_name.h"

namespace saekin::storage {

static_assert(std::endian::native == std::endian::little, "the structs are written byte for byte");

inline constexpr uint32_t format_version = 2;
inline constexpr uint32_t oldest_format_version = 1;

// The highest time and CAS value that the server had reached, and its latest Clock::offset().
struct HighWater {
  UnixTime clock = 0;
  uint64_t cas = 0;
  int64_t clock_offset = 0;

  void raise_to(const HighWater& other) {
    clock = std::max(clock, other.clock);
    cas = std::max(cas, other.cas);
    clock_offset = other.clock_offset;
  }
};

// A journal's header is rewritten in place. It lies within one sector, so a power cut cannot leave
// it half written. In version 1 the checksum follows synced_bytes.
struct FileHeader {
  static constexpr std::array<char, 8> our_magic{'S', 'A', 'E', 'K', 'I', 'N', '\r', '\n'};

  std::array<char, 8> magic = our_magic;
  uint32_t version = format_version;
  UnixTime clock = 0;
  uint64_t cas = 0;
  uint64_t synced_bytes = 0;
  uint64_t folder_id = 0;
  int64_t clock_offset = 0;
  uint64_t checksum = 0;
};

// Entries follow this header. A frame with no entries is a seal: it says that the file is complete.
// In version 1 the header ends after the clock.
struct FrameHeader {
  uint64_t checksum = 0;  // This covers the rest of the frame.
  uint64_t entry_bytes = 0;
  UnixTime clock = 0;
  Term term = 0;              // This is the leader's term. A single node always writes 0.
  Position end_position = 0;  // This is the position of the frame's last record.
};

// The end of a frame, or the start of a file's first frame.
struct FrameBoundary {
  uint64_t offset = 0;
  FrameHeader frame_before{};
};

static_assert(sizeof(FileHeader) == 56 && sizeof(FrameHeader) == 32);

constexpr size_t file_header_bytes(uint32_t version) {
  return version == 1 ? offsetof(FileHeader, folder_id) + sizeof(FileHeader::checksum)
                      : sizeof(FileHeader);
}

constexpr size_t frame_header_bytes(uint32_t version) {
  return version == 1 ? offsetof(FrameHeader, term) : sizeof(FrameHeader);
}

// The first file_header_bytes() of these are the header as the file stores it.
using FileHeaderBytes = std::array<char, sizeof(FileHeader)>;

// Computes the checksum, and lays the header out as its version requires.
FileHeaderBytes encode_file_header(const FileHeader& header, const FileName& file);
// Returns nothing if the checksum does not match.
std::optional<FileHeader> decode_file_header(const FileHeaderBytes& bytes, uint32_t version,
                                             const FileName& file);

// A skip frame takes the place of a file's first frame, and says that the frames begin at a later
// boundary. The first frame_header_bytes() of these bytes are the frame as the file stores it.
using FrameHeaderBytes = std::array<char, sizeof(FrameHeader)>;
FrameHeaderBytes encode_skip_frame(const FrameBoundary& start, uint32_t version,
                                   const FileName& file);
// Returns nothing unless the bytes are a valid skip frame.
std::optional<FrameBoundary> decode_skip_frame(const FrameHeaderBytes& bytes, uint32_t version,
                                               const FileName& file);

// The checksum depends on the frame's file and offset, so that a valid frame from elsewhere on the
// disk is never accepted.
uint64_t frame_checksum(std::string_view frame, const FileName& file, uint64_t offset);

}  // namespace saekin::storage
