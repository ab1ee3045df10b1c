#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/journal/disk_budget.h"
#include "storage/journal/file_reader.h"
#include "storage/journal/folder.h"
#include "storage/journal/history.h"
#include "storage/recovery/item_estimate.h"
#include "storage/schema/collections.h"
#include "storage/schema/schema.h"

namespace saekin::storage {

// What the first pass over a folder has found. Its readers have been rewound, and will stop where
// the valid part of each file ends.
struct Verification {
  struct JournalFile {
    FileReader reader;
    // This is the latest time in this journal or a later one. What had expired then stays expired.
    UnixTime clock;
  };

  std::optional<FileReader> snapshot;
  std::vector<JournalFile> journals;  // The list ends with the first journal that is not sealed.

  // Each line names a file in which synced data is lost, and an offset unless the file is missing.
  std::vector<std::string> damage;
  // This describes the bytes after the last valid frame, if a crash explains them.
  std::optional<std::string> torn_tail;

  uint64_t folder_id = 0;  // This is 0 in a new folder, and in one of format version 1.
  uint64_t last_old_format_generation = 0;  // This is 0 if every file has the current version.
  Position position = 0;                    // This is the position of the last record.
  uint64_t cas = 0;                         // This is the highest CAS that a header records.
  int64_t clock_offset = 0;                 // This is the latest that a header records.

  // Unless a cluster's leader wrote the last frame, the history has no terms.
  History history;
  UnixTime leader_time = 0;  // This is the latest time in a `time` entry.

  std::vector<std::string> rules;          // These are in the form that describe_rules() gives.
  std::optional<Schema> catalog;           // Format version 1 has no catalog.
  std::optional<Collections> collections;  // This is the latest list, if there is one.
  bool has_items = false;
  bool has_declared_items = false;
  uint64_t entries = 0;
  ItemEstimate item_estimate;
  CopyRoom copy_room;
  uint64_t flushes = 0;
  UnixTime flush_at = never;
  // For each key that has touch entries, this is the number of the last one. Entries count from 1.
  std::map<KeyName, uint64_t> last_touches;

  bool is_new() const { return !snapshot && damage.empty(); }
  bool is_of_cluster() const { return history.last_term() != 0; }
  bool has_single_node_data() const { return has_items && !is_of_cluster(); }
  // Whether the rules were applied to a running server, and did not come with its start.
  bool has_applied_rules() const { return catalog && catalog->applied_over; }
  uint64_t bytes() const;
};

// Reads every file once, and changes nothing. A server may be using the folder. It throws the same
// exceptions as FileReader.
Verification verify_folder(Folder& folder);

}  // namespace saekin::storage
