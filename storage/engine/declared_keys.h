// Requests on keys that a rule matches. Each function refuses what the key's kind does not allow,
// and passes the rest to the code for sequences, for lookups or for stored items.

#pragma once

#include "storage/engine/engine.h"
#include "storage/engine/operations.h"
#include "storage/schema/extraction.h"
#include "storage/schema/permit.h"

namespace saekin::storage {

Fetched fetch_declared(Engine& engine, const Key& key, const Fetch& request, const Permit* permit);
Result change_declared(Engine& engine, const Key& key, const Write& request, const Permit* permit);
Result change_declared(Engine& engine, const Key& key, const Count& request);
Result change_declared(Engine& engine, const Key& key, const Remove& request, const Permit* permit);
Result change_declared(Engine& engine, const Key& key, const Invalidate& request);

// These return why the key can never accept the request, or null. They need no lock.
const Cause* validate(const Key& key, const Write& request);
const Cause* validate(const Key& key, const Count& request);

// Parses the value, if the request stores a record. It must run before anything is locked.
Extraction prepare_write(Engine& engine, const Key& key, const Write& request);

// Gives the refusal the name of the key's rule, unless it has another, and counts it there.
Result tally_refusal(Engine& engine, const Key& key, Result result);

}  // namespace saekin::storage
