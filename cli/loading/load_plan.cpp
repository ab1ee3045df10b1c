#include "cli/loading/load_plan.h"

#include <ctime>

#include "cli/remote/documents.h"
#include "storage/schema/extraction.h"

namespace saekin::cli {
namespace {

std::optional<std::string> fault_in_record(const Item& item, const storage::RecordSchema& record) {
  const storage::Extraction extraction = storage::extract_index_keys(item.value, record.indexes);
  if (extraction.cause == nullptr) {
    return std::nullopt;
  }
  std::string rule = record.name();
  if (extraction.index_at_fault) {
    const storage::IndexSchema& index = record.indexes[*extraction.index_at_fault];
    rule = index.reference() != nullptr ? storage::name_of_reference(record, index) : index.lookup;
  }
  return "rule \"" + rule + "\": " + std::string(extraction.cause->words);
}

}  // namespace

LoadPlan::LoadPlan(const ServerRules& rules, bool is_dry_run)
    : rules_(rules), is_dry_run_(is_dry_run), stages_(rules), sequences_(rules) {}

void LoadPlan::add(Item& item) {
  progress_.update(size_);
  if (item.expiry != 0 && item.expiry <= std::time(nullptr)) {
    ++tally.expired;
    return;
  }
  const storage::Key key = rules_.route(item.collection, item.key);
  if (const std::optional<std::string> fault = fault_in(item, key)) {
    return tally.refuse(item, *fault);
  }
  // A declared key is always a kept item, so it does not need Couchbase's dialect.
  item.is_kept &= !key.is_declared();
  if (!item.collection.empty()) {
    collections.try_emplace(item.collection);
  }
  sequences_.note(key);
  ++size_;
  if (is_dry_run_) {
    return;
  }
  const bool is_sequence = key.kind == storage::KeyKind::sequence;
  (is_sequence ? sequence_items : items_by_stage[stages_.stage_of(key)]).add(item);
}

std::optional<std::string> LoadPlan::fault_in(const Item& item, const storage::Key& key) {
  if (std::optional<std::string> fault = fault_in_key(item.key)) {
    return fault;
  }
  if (key.kind == storage::KeyKind::batch) {
    return "this is the key of a batch, so a write to it would run the value as steps";
  }
  if (key.kind == storage::KeyKind::malformed) {
    return "the key has the prefix of a record, but no id that the record's rule allows";
  }
  // A listing of a running server may name a key twice, and a file should not.
  if (item.line != 0 && is_repeated(item)) {
    return "an earlier line has the same key";
  }
  // A sequence never goes back, so a record that is sure to be refused must not raise it far.
  const bool is_checked = is_dry_run_ || sequences_.would_leap_for(key);
  const storage::RecordSchema* const record = is_checked ? rules_.record_of(key) : nullptr;
  return record != nullptr ? fault_in_record(item, *record) : std::nullopt;
}

bool LoadPlan::is_repeated(const Item& item) {
  const uint64_t hash = storage::hash_key(item.key, storage::hash_key(item.collection, 0));
  return key_hashes_.size() < remembered_keys_max ? !key_hashes_.insert(hash).second
                                                  : key_hashes_.contains(hash);
}

}  // namespace saekin::cli
