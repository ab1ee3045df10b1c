// The numeric codes of Couchbase's data protocol, which extends memcached's binary protocol.

#pragma once

#include <cstdint>

namespace saekin::protocol::couchbase {

// The opcodes that memcached's protocol does not have.
enum class Opcode : uint8_t {
  verbosity = 0x1b,
  hello = 0x1f,
  get_setting = 0x23,
  set_setting = 0x24,
  get_replica = 0x83,
  select_bucket = 0x89,
  observe_sequence = 0x91,
  observe_key = 0x92,
  get_and_lock = 0x94,
  unlock = 0x95,
  get_meta = 0xa0,
  get_cluster_config = 0xb5,
  get_manifest = 0xba,
  get_collection_id = 0xbb,
  lookup_in = 0xd0,
  mutate_in = 0xd1,
  create_scan = 0xda,
  continue_scan = 0xdb,
  cancel_scan = 0xdc,
  get_error_map = 0xfe,
};

enum class Status : uint16_t {
  success = 0x00,
  not_found = 0x01,
  exists = 0x02,
  too_large = 0x03,
  invalid_arguments = 0x04,
  not_stored = 0x05,
  not_a_number = 0x06,
  not_my_vbucket = 0x07,
  no_bucket = 0x08,
  locked = 0x09,
  not_locked = 0x0e,
  auth_failure = 0x20,
  auth_continue = 0x21,
  no_access = 0x24,
  unknown_frame_info = 0x80,
  unknown_command = 0x81,
  out_of_memory = 0x82,
  not_supported = 0x83,
  busy = 0x85,
  temporary_failure = 0x86,
  xattr_invalid = 0x87,
  unknown_collection = 0x88,
  unknown_scope = 0x8c,
  durability_not_available = 0xa0,
  scan_has_more = 0xa6,
  scan_complete = 0xa7,
  other_vbucket_uuid = 0xa8,

  path_not_found = 0xc0,
  path_mismatch = 0xc1,
  path_invalid = 0xc2,
  path_too_big = 0xc3,
  document_too_deep = 0xc4,
  value_invalid = 0xc5,
  not_json = 0xc6,
  number_too_big = 0xc7,
  delta_invalid = 0xc8,
  path_exists = 0xc9,
  value_too_deep = 0xca,
  invalid_combination = 0xcb,
  some_path_failed = 0xcc,
  success_on_tombstone = 0xcd,
  macro_outside_xattr = 0xce,
  unknown_macro = 0xd0,
  unknown_virtual_attribute = 0xd1,
  attribute_is_read_only = 0xd2,
  some_path_failed_on_tombstone = 0xd3,
  unknown_virtual_macro = 0xd5,
  tombstone_takes_no_body = 0xd7,
};

// The features that this server can enable in reply to a HELLO request.
enum class Feature : uint16_t {
  no_delay = 0x03,
  mutation_tokens = 0x04,
  xattrs = 0x06,
  extended_errors = 0x07,
  select_bucket = 0x08,
  json = 0x0b,
  frame_infos = 0x10,
  durability = 0x11,
  collections = 0x12,
  preserve_expiry = 0x14,
  virtual_xattrs = 0x15,
  create_as_deleted = 0x17,
};

enum class Durability : uint8_t { none, majority, persist_on_active, persist_to_majority };

inline constexpr uint8_t json_datatype = 0x01;

}  // namespace saekin::protocol::couchbase
