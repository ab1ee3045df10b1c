#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "cli/loading/sequences.h"
#include "cli/loading/stages.h"
#include "cli/loading/tally.h"
#include "cli/local/progress.h"
#include "cli/remote/server_rules.h"
#include "cli/remote/spool.h"

namespace saekin::cli {

// Checks the items of an import or a copy, and sorts them into stages on disk. Nothing is written
// to the server until all the input has been read, so a broken file changes nothing.
class LoadPlan {
 public:
  // A repeated key is noticed if it first appeared among this many items. Their hashes fill a table
  // of 18 MiB.
  static constexpr size_t remembered_keys_max = 1'800'000;

  // A dry run stores no item. It checks each record's fields, which the server does otherwise.
  LoadPlan(const ServerRules& rules, bool is_dry_run);

  void add(Item& item);
  // Says that the collection may be created if the server lacks it.
  void declare(const NamedCollection& collection) { collections[collection.name] = collection; }

  const Stages& stages() const { return stages_; }
  const SequencePlan& sequences() const { return sequences_; }
  uint64_t size() const { return size_; }

  Tally tally;
  Spool sequence_items;
  std::map<size_t, Spool> items_by_stage;
  // These are the named collections that are used or declared, with their declarations.
  std::map<std::string, std::optional<NamedCollection>> collections;

 private:
  std::optional<std::string> fault_in(const Item& item, const storage::Key& key);
  bool is_repeated(const Item& item);

  const ServerRules& rules_;
  const bool is_dry_run_;
  const Stages stages_;
  SequencePlan sequences_;
  absl::flat_hash_set<uint64_t> key_hashes_;
  uint64_t size_ = 0;
  Progress progress_{"items read"};
};

}  // namespace saekin::cli
