// An SDK's transaction first stages each change in the document's attribute `txn`. After its commit
// point it unstages them, one document at a time and in any order, by ordinary writes.
//
// A record or a child that has a staged change stores a note of it after its own index keys. The
// note has the form of index keys too: one for the kind of change, and then the keys that the
// staged body has in unique indexes and references. No lookup sees them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/schema/collections.h"
#include "storage/schema/extraction.h"

namespace saekin::storage {

enum class StagedChange : uint8_t { none, insert, replace, remove };

// Returns the note at the end of an item's index keys. It is empty if nothing is staged.
std::string_view staging_note_in(std::string_view index_keys);
StagedChange staged_change_in(std::string_view note);
// Returns the staged body's index keys, encoded as a record's own are.
std::string staged_keys_in(std::string_view note);

// Adds the note for these xattrs to the extraction, or else the reason why the staged change could
// never be unstaged. `rule` is that of the record or the child.
void add_staging_note(std::string_view xattrs, const Rule& rule, Extraction& extraction);

// Whether the xattrs stage a change that will give the document a lifetime.
bool stages_lifetime(std::string_view xattrs);

// Says where a transaction keeps the state of one attempt.
struct AttemptAddress {
  CollectionName collection;
  std::string key;
  std::string attempt_id;
};
std::optional<AttemptAddress> attempt_address_in(std::string_view xattrs);

}  // namespace saekin::storage
