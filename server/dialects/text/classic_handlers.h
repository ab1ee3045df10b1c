// The text protocol's commands on items.

#pragma once

#include "server/dialects/text/exchange.h"
#include "storage/base/key.h"
#include "storage/engine/operations.h"

namespace saekin::server {

// In these two, `refusal` keeps a refusal among the keys of one request. It is sent in place of
// END.
void handle_get(const TextExchange& exchange, const storage::Key& key, storage::Refusal& refusal);
void handle_gat(const TextExchange& exchange, const storage::Key& key, storage::Refusal& refusal);
void handle_store(const TextExchange& exchange, const storage::Key& key, storage::WriteMode mode);
void handle_delete(const TextExchange& exchange, const storage::Key& key);
void handle_count(const TextExchange& exchange, const storage::Key& key,
                  storage::Direction direction);
void handle_touch(const TextExchange& exchange, const storage::Key& key);

}  // namespace saekin::server
