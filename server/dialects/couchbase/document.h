#pragma once

#include <cstdint>
#include <string_view>

#include "storage/json/body.h"
#include "storage/store.h"

namespace saekin::server::couchbase {

// A copy of an item, as this dialect shows it.
struct Document {
  static Document of(const storage::Key& key, const storage::Item& item, storage::UnixTime now);

  // For the datatype of a plain read. A large value is not parsed just for that.
  bool seems_json() const;

  // The read-only attribute $document, as the one member of an object. What is costly to work out
  // is there only if `path` may lead to it.
  storage::json::Body attributes(std::string_view path, uint64_t bucket_uuid) const;

  storage::json::Body body;
  uint32_t flags;
  uint32_t expiry;  // 0 for never
  uint64_t cas;
  uint64_t shown_cas;
};

}  // namespace saekin::server::couchbase
