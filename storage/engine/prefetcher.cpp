#include "storage/engine/prefetcher.h"

namespace saekin::storage {

// A lookup's text is used as it is. If it needs normalising, only the prefetch is wasted.
void Prefetcher::add(const Key& key) {
  if (!key.is_lookup()) {
    add(engine_.shards.shard_of(key).table(), key.hash);
  } else if (key.kind == KeyKind::total) {
    add_entry(key.rule, engine_.rules.parts_of_lookup(key).group);
  } else if (!key.is_paged()) {
    add_entry(key.rule, engine_.rules.after_prefix(key));
  }
}

void Prefetcher::add_related(const Key& record, const Extraction& extraction) {
  for_each_target(engine_.rules, record.rule, extraction.encoded_keys,
                  [this](RuleNumber /*reference*/, const Key& target) { add(target); });
  const Rule& rule = engine_.rules[record.rule];
  for (size_t index = 0; index < rule.record->indexes.size(); ++index) {
    if (rule.record->indexes[index].total() == nullptr) {
      continue;
    }
    for (const std::string_view key : EncodedKeys{extraction.encoded_keys}.of_index(index)) {
      add_entry(rule.index_rule(index), TotalKey::decode(key).group);
    }
  }
}

void Prefetcher::finish() const {
  for (const auto [table, hash] : places_) {
    table->prefetch_item(hash);
  }
}

void Prefetcher::add(const Table& table, uint64_t hash) {
  table.prefetch_bucket(hash);
  places_.push_back({&table, hash});
}

void Prefetcher::add_entry(RuleNumber rule, std::string_view index_key) {
  const UniqueIndex& index = *engine_.rule_data[rule].unique;
  add(index.table(), index.key_of(index_key).hash);
}

}  // namespace saekin::storage
