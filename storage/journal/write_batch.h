#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string_view>

#include "storage/table/access_state.h"
#include "storage/table/item.h"

namespace saekin::storage {

// One change to the data. It states a result, so replaying it over a snapshot that already has that
// result does no harm. It does not own the bytes that it refers to.
struct Change {
  // These numbers are part of the format on disk.
  enum class Kind : uint8_t {
    put = 1,           // The key has this item. `number` is its CAS.
    remove = 2,        // The key has no item.
    flush = 3,         // Every cache item so far is gone, and no flush is pending.
    flush_at = 4,      // A flush is pending for the time in `number`.
    lease = 5,         // The sequence at the key has issued nothing above `number`.
    rule_line = 6,     // The value describes one rule. Only format version 1 has these.
    touch = 7,         // The item keeps its value, and has this expiry, CAS and attributes.
    append = 8,        // This is a put whose value is the old value followed by `addition`.
    prepend = 9,       // This is a put whose value is `addition` followed by the old value.
    catalog = 10,      // The value lists all the rules.
    term = 11,         // A leader starts the term in `number`. history.h explains the value.
    time = 12,         // The leader's clock reaches the expiry, and its CAS values reach `number`.
    walk_end = 13,     // The snapshot holds no change beyond the position in `number`.
    collections = 14,  // The value lists all the scopes and collections. Any other one is dropped.
  };

  Kind kind = Kind::put;
  bool declared = false;  // The item is kept because a rule matches its key.
  CollectionId collection = default_collection;
  std::string_view key{};
  Contents contents{};  // The index keys are not journaled, because a load computes them again.
  ItemAttributes attributes{};
  uint64_t number = 0;

  // A touch, append or prepend may be journaled as a delta, without the old value. `base_cas` is
  // then the CAS of the item that it applies to. If it is 0, the change is journaled as a put.
  uint64_t base_cas = 0;
  std::string_view addition{};

  static Change removal_of(const Key& key) {
    return {.kind = Kind::remove, .collection = key.collection, .key = key.bytes};
  }

  bool is_delta() const { return base_cas != 0; }
  bool writes_value() const {
    return kind == Kind::put || kind == Kind::append || kind == Kind::prepend;
  }
  // Whether the change may use the disk space and memory that are reserved for deletions. It can
  // free data, as a later time and a list of collections can, or the server cannot go on without
  // it.
  bool may_use_reserve() const {
    return kind == Kind::remove || kind == Kind::flush || kind == Kind::flush_at ||
           kind == Kind::term || kind == Kind::time || kind == Kind::collections;
  }
  // Whether the key has an item after this change.
  bool leaves_item() const { return writes_value() || kind == Kind::touch; }
  bool changes_item() const { return leaves_item() || kind == Kind::remove; }
  bool leaves_document() const { return leaves_item() && !contents.is_tombstone; }
};

inline Change time_entry(UnixTime time, uint64_t highest_cas) {
  return {.kind = Change::Kind::time, .contents = {.expiry = time}, .number = highest_cas};
}

inline Change lease_entry(const Key& sequence, uint64_t limit) {
  return {.kind = Change::Kind::lease,
          .collection = sequence.collection,
          .key = sequence.bytes,
          .number = limit};
}

// The changes of one transaction, with its cascades. They are journaled as one record, and become
// visible together. A batch changes each item at most once.
using WriteBatch = absl::InlinedVector<Change, 1>;

}  // namespace saekin::storage
