#pragma once

#include <cstddef>
#include <cstdint>

#include "storage/expiry.h"
#include "storage/memory/intrusive_list.h"
#include "storage/memory/record.h"

namespace saekin::storage {

// The only size in which the store's memory is handed out.
inline constexpr size_t block_bytes = size_t{64} * 1024;

// Describes a block that a log fills with records. Guarded by the lock of the log's shard.
struct alignas(64) Segment {
  enum class State : uint8_t {
    open,      // records are being appended
    queued,    // full, and waiting its turn to be aged
    detached,  // being cleaned
  };

  std::byte* data = nullptr;
  ListLinks<Segment> by_age{};
  ListLinks<Segment> by_waste{};
  uint64_t queued_at = 0;  // or opened at; comparable between shards
  uint32_t used_bytes = 0;
  uint32_t dead_bytes = 0;
  UnixTime earliest_expiry = never;  // no item here is gone before this
  State state = State::open;
  uint8_t waste_class = 0;
  bool flushed = false;  // the items here were written before a flush

  // Calls `visit` with each live record. It may release or move the record it is given.
  template <typename Visit>
  void for_each_record(Visit visit) const {
    std::byte* const end = data + used_bytes;
    for (std::byte* at = data; at != end;) {
      auto& record = *reinterpret_cast<Record*>(at);
      at += padded(record.bytes);
      if (record.kind != RecordKind::dead) {
        visit(record);
      }
    }
  }
};

static_assert(sizeof(Segment) == 64);

}  // namespace saekin::storage
