#pragma once

#include <cstdint>

namespace saekin::storage {

// A log sequence number: the total size of all the records that a folder's journals have held up to
// some point. A record's position is where it ends. It is the same on every node of a cluster.
using Position = uint64_t;

// Each leader of a cluster has a term of its own, which is higher than all the earlier ones. A
// single node has the term 0.
using Term = uint32_t;

// Says where a leader began to write.
struct TermStart {
  Term term = 0;
  uint64_t cluster_id = 0;
  Position position = 0;

  bool operator==(const TermStart&) const = default;
};

}  // namespace saekin::storage
