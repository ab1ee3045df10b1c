// Every reason for which a rule, a lock or the journal refuses a request, in the words that the
// client receives.

#pragma once

#include "storage/base/outcome.h"

namespace saekin::storage::causes {

using enum Outcome;

inline constexpr Cause no_disk_space{disk_full,
                                     "the disk is full; writes resume when there is room"};
inline constexpr Cause item_locked{locked, "the item is locked"};
inline constexpr Cause read_only{invalid, "this port is for reads only; write to the main port"};
inline constexpr Cause listing_forbidden{invalid, "the server's flag -X forbids listing keys"};
inline constexpr Cause streamed_batch_invalid{invalid,
                                              "the change is malformed, or breaks the rules"};

inline constexpr Cause key_denied{denied, "permission denied: the user may not use this key"};
inline constexpr Cause change_denied{denied, "permission denied: the user may only read"};
inline constexpr Cause record_denied{
    denied, "permission denied: the lookup leads to a record that the user may not read"};
inline constexpr Cause cascade_denied{
    denied, "permission denied: the delete would cascade to a key that the user may not use"};
inline constexpr Cause batch_denied{denied, "permission denied: get the batch's key for why"};
inline constexpr Cause administration_denied{
    denied, "permission denied: the user may not do this administration"};

inline constexpr Cause index_being_built{
    invalid, "this replica is still building the lookup; try again, or ask the leader"};
inline constexpr Cause key_changes_meaning{
    conflict, "the new rules give this stored key another meaning, which needs a restart"};

inline constexpr Cause over_quota{no_memory, "its quota of memory is used up"};
inline constexpr Cause full{no_memory, "no room is left for kept items"};
inline constexpr Cause item_too_large{too_large, "the item is over the size limit (-I)"};
inline constexpr Cause attributes_forbidden{
    invalid, "the meta flags E, I and x, and N on mg, are not allowed"};

inline constexpr Cause token_size{invalid, "the token of a batch has 1 to 200 bytes"};
inline constexpr Cause token_used{conflict, "a different batch has already run with this token"};
inline constexpr Cause batch_request{
    invalid, "the key of a batch takes only set, add, get and delete, with no CAS"};
inline constexpr Cause batch_conflict{conflict, "a condition failed; get the batch's key for why"};
inline constexpr Cause batch_invalid{invalid, "the batch is invalid; get its key for why"};
inline constexpr Cause batch_too_large{too_large, "the batch is too large; get its key for why"};
inline constexpr Cause no_memory_for_batch{no_memory, "the server has no memory left"};
inline constexpr Cause too_many_unique_keys{
    too_large, "a request adds at most 4096 values to one unique index or total"};
inline constexpr Cause not_in_batch{invalid,
                                    "a batch cannot write a sequence, a lookup or a batch"};
inline constexpr Cause records_in_batch{invalid, "a batch cannot read a page with records"};

inline constexpr Cause sequence_write{
    invalid, "a sequence takes only incr, and a plain set or add of a number that is no lower"};
inline constexpr Cause sequence_zero_increment{invalid,
                                               "an increment of 0 would issue a value again"};
inline constexpr Cause sequence_wraps{invalid, "the increment would pass 2^64 - 1"};
inline constexpr Cause sequence_not_a_number{invalid, "a sequence must hold a number"};
inline constexpr Cause sequence_lowered{conflict, "a sequence never goes back"};

inline constexpr Cause malformed_key{
    invalid,
    "the prefix must be followed by an id of 1 to 64 bytes of UTF-8 with no colon, "
    "and for a child by :: and a UTF-8 suffix"};
inline constexpr Cause malformed_digit_key{
    invalid,
    "the prefix must be followed by an id of 1 to 20 digits with no leading zero, "
    "and for a child by :: and a UTF-8 suffix"};
inline constexpr Cause record_expiry{
    invalid, "a record that can be referred to, or that has a total, cannot have a lifetime"};
inline constexpr Cause record_edit{invalid, "a record takes no append, prepend, incr or decr"};
inline constexpr Cause not_an_object{
    invalid, "the value is not a JSON object; turn off the client's serialisation and compression"};
inline constexpr Cause unreadable_number{
    invalid,
    "the value has a number that is malformed or beyond 64 bits; send it as a string, "
    "and turn off the client's serialisation and compression"};
inline constexpr Cause unreadable_string{
    invalid, "the value has a malformed escape, such as half of a surrogate pair"};
inline constexpr Cause too_deep{invalid, "the value is nested 1024 deep or more"};
inline constexpr Cause field_repeated{
    invalid, "the indexed field appears twice; check the client's serialisation and compression"};
inline constexpr Cause field_type{
    invalid,
    "the indexed field must be a string, an integer, a boolean, null, or an array of those"};
inline constexpr Cause reference_type{invalid, "a reference must be a string or an integer"};
inline constexpr Cause several_values{
    invalid, "an order, a sum and a part of a compound index must each be one value"};
inline constexpr Cause text_order{invalid, "the order field must be a string"};
inline constexpr Cause number_order{invalid, "the order field must be a number"};
inline constexpr Cause sum_type{
    invalid,
    "the summed field must be a signed 64-bit integer, such as money in its smallest unit"};
inline constexpr Cause too_many_index_keys{too_large,
                                           "the indexed array has over 64 distinct values"};
inline constexpr Cause unique_key_too_long{too_large, "the indexed value is over 200 bytes"};
inline constexpr Cause lookup_key_too_long{
    too_large, "the lookup's prefix and the indexed value are over 250 bytes"};
inline constexpr Cause list_key_too_long{too_large, "the indexed value is over 100 bytes"};
inline constexpr Cause unique_key_taken{conflict, "another record holds this value"};
inline constexpr Cause lookup_write{invalid, "the server keeps this key; write the record instead"};
inline constexpr Cause lookup_is_stored{conflict, "an item is stored under this key of a lookup"};
inline constexpr Cause lookup_disagrees{conflict,
                                        "this hand-written lookup disagrees with the records"};

inline constexpr Cause missing_target{conflict, "the record that it refers to does not exist"};
inline constexpr Cause still_referred_to{conflict, "another record refers to it"};
inline constexpr Cause cascade_too_large{too_large, "the delete would cascade to over 10000 keys"};

inline constexpr Cause orphan{conflict, "the record of this child does not exist"};
inline constexpr Cause suffix_too_long{too_large, "the child's suffix is over 100 bytes"};
inline constexpr Cause too_many_children{too_large, "the record has 10000 children already"};

inline constexpr Cause no_such_collection{not_found, "the collection does not exist"};
inline constexpr Cause xattrs_forbidden{
    invalid, "a lookup, a sequence or a batch takes no extended attributes and no transaction"};
inline constexpr Cause too_many_xattrs{too_large, "a document has at most 256 extended attributes"};

inline constexpr Cause value_held{conflict, "an unfinished transaction has staged this value"};
inline constexpr Cause document_held{conflict, "an unfinished transaction needs this document"};
inline constexpr Cause removal_staged{conflict,
                                      "an unfinished transaction removes the record that it needs"};
inline constexpr Cause staged_without_record{
    conflict, "the record that it needs must exist before the transaction"};
inline constexpr Cause staged_removal_referred_to{
    conflict, "a transaction can remove only a record to which nothing refers"};
inline constexpr Cause staged_child_expires{
    conflict, "a transaction cannot change a child whose record has a lifetime"};

}  // namespace saekin::storage::causes
