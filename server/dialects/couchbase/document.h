// An item as this dialect shows it.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/execute/executor.h"
#include "storage/base/clock.h"
#include "storage/base/key.h"
#include "storage/engine/document.h"

namespace saekin::server::couchbase {

// The value of a unique lookup becomes JSON.
storage::Document document_of(const storage::Key& key, const storage::Item& item,
                              storage::UnixTime now);

// Returns Unix time, or 0 if the document never expires.
uint32_t shown_expiry(const storage::Document& document, const storage::Clock& clock);

// Decides the datatype for a plain read, whose item must not be locked. A large value is judged by
// its flags, and not parsed.
bool seems_json(const storage::Key& key, std::string_view value, uint32_t flags,
                Executor& executor);
inline bool seems_json(const storage::Key& key, const storage::Document& document,
                       Executor& executor) {
  return document.body.is_known_valid() ||
         seems_json(key, document.body.text(), document.flags, executor);
}

}  // namespace saekin::server::couchbase
