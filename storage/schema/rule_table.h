#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/key.h"
#include "storage/schema/collections.h"
#include "storage/schema/key_space.h"
#include "storage/schema/record_key.h"
#include "storage/schema/schema.h"

namespace saekin::storage {

// One rule, as `stats rules` lists it. A record, its list of children and each of its indexes are
// separate rules, whose numbers rise in that order.
struct Rule {
  KeyKind kind = KeyKind::plain;  // This is `plain` for a reference, because no key names one.
  std::string name{};  // This is what the rules file calls the rule, such as its prefix or its key.

  KeySpace* space = nullptr;
  const SequenceSchema* sequence = nullptr;
  const IndexSchema* index = nullptr;
  // These two are set for a record, and for its children and its indexes.
  const RecordSchema* record = nullptr;
  RuleNumber record_rule = 0;

  // If the index has a target, this is the rule of that kind of record.
  RuleNumber target_rule = 0;
  // In the key of a view or a total, the lookup has this many bytes on each side of the group.
  size_t bytes_before_group = 0;
  size_t bytes_after_group = 0;
  size_t quota_bytes = 0;  // This is set for a record or a kept prefix that has a quota.
  // The rest are set for a record.
  std::vector<RuleNumber> index_rules{};      // There is one for each position of an index.
  std::vector<RuleNumber> dependent_rules{};  // These keep entries for the record or its children.
  std::vector<RuleNumber> references_to_it{};
  bool has_references = false;
  bool forbids_expiry = false;  // A reference or a total could not follow a silent expiry.

  // The number of a rule that has been removed is left vacant.
  IndexState state() const {
    if (space == nullptr) {
      return IndexState::vacant;
    }
    return index != nullptr ? index->state : IndexState::active;
  }
  bool is_in_effect() const { return state() <= IndexState::adopted; }
  // Returns the name for statistics and messages, which no rule of any collection shares.
  std::string full_name() const {
    const bool has_record_name = kind == KeyKind::record || kind == KeyKind::plain;
    return has_record_name || !space->name ? name : name_in_collection(space->name->text(), name);
  }
  bool takes_options() const { return kind == KeyKind::view || kind == KeyKind::total; }
  bool has_ranking() const { return kind == KeyKind::total && !index->total()->ranking.empty(); }
  bool lists_children() const { return !record->children.empty(); }
  RuleNumber children_rule() const { return record_rule + 1; }
  RuleNumber index_rule(size_t index_number) const { return index_rules[index_number]; }
  size_t index_number() const { return static_cast<size_t>(index - record->indexes.data()); }
};

// Returns the name under which statistics and messages list a reference.
std::string name_of_reference(const RecordSchema& record, const IndexSchema& reference);

// The rules of a schema, numbered, and the routing of keys to them. Only the ids of its collections
// change after the data has been loaded, and any thread may use it. New rules need a new table.
class RuleTable {
 public:
  // The parts of the key of a view, a total or a ranking. They are still percent-encoded.
  struct LookupParts {
    std::string_view group;
    std::string_view options;
  };

  RuleTable(Schema schema, uint64_t hash_seed);
  // Each rule that `previous` has too keeps its number, and so does each position of an index.
  RuleTable(Schema schema, const RuleTable& previous);
  RuleTable(RuleTable&&) = default;
  RuleTable& operator=(RuleTable&&) = default;

  const Schema& schema() const { return schema_; }
  std::span<const Rule> all() const { return rules_; }
  const Rule& operator[](RuleNumber number) const { return rules_[number]; }
  bool has_quotas() const { return has_quotas_; }

  // Sets IndexSchema::literal_star for the index. Call it only while the data is being loaded.
  void read_star_literally(RuleNumber index_rule);

  // Returns the names of the collections that have rules, apart from the default one.
  std::vector<CollectionName> collections() const;
  // Notes the ids of those collections.
  void bind(const Collections& collections) noexcept;

  // Hashes the key and finds its rule. `bytes` must outlive the result.
  Key route(CollectionId collection, std::string_view bytes) const {
    const uint64_t hash = hash_key(collection, bytes, hash_seed_);
    const KeySpace* const space =
        collection == default_collection ? default_space_.get() : named_space(collection);
    // The first byte alone shows that most keys are plain.
    const bool is_plain = space == nullptr || bytes.empty() || space->patterns_for(bytes).empty();
    const Match match = is_plain ? Match{hash} : match_key(*space, bytes, hash);
    return {bytes, match.hash, match.kind, match.rule, collection};
  }
  Key route(std::string_view bytes) const { return route(default_collection, bytes); }
  Key route(const KeyName& name) const { return route(name.collection, name.bytes); }
  // Routes a key in the collection of this rule.
  Key route_beside(RuleNumber rule, std::string_view bytes) const {
    return route(rules_[rule].space->id, bytes);
  }
  // Returns the keys of the sequences whose collections exist.
  std::vector<Key> sequences() const;

  // These two need the key of a record or of a child.
  RecordKey parts_of(const Key& key) const {
    return {key.bytes, rules_[key.rule].record->prefix.size()};
  }
  Key record_key_of(const Key& key) const { return record_key(key.rule, parts_of(key).record); }

  // Routes a key that is known to name a record, with any rule of that kind of record.
  Key record_key(RuleNumber rule, std::string_view bytes) const {
    const CollectionId collection = rules_[rule].space->id;
    return {bytes, hash_key(collection, bytes, hash_seed_), KeyKind::record,
            rules_[rule].record_rule, collection};
  }

  // Returns the part of a key that follows its prefix, for any other lookup or a batch.
  std::string_view after_prefix(const Key& key) const;
  LookupParts parts_of_lookup(const Key& lookup) const;

 private:
  // This is a Key without its bytes. It is returned in registers, which is much faster.
  struct Match {
    uint64_t hash;
    KeyKind kind = KeyKind::plain;
    RuleNumber rule = 0;
  };

  const KeySpace* named_space(CollectionId collection) const {
    for (const std::unique_ptr<KeySpace>& space : named_spaces_) {
      if (space->id == collection) {
        return space.get();
      }
    }
    return nullptr;
  }
  Match match_key(const KeySpace& space, std::string_view bytes, uint64_t hash) const;
  bool matches_rest(const KeyPattern& pattern, std::string_view rest) const;
  Key classify_under_record(Key key) const;
  KeySpace& space_for(const std::string& collection);
  void build(std::span<const Rule> previous);
  RuleNumber add(Rule rule, std::optional<RuleNumber> number);
  void add_record(const RecordSchema& record, std::span<const Rule> previous);
  void link_references();
  void add_patterns_of(RuleNumber number);

  // The rules point into the other members, whose contents stay in place when the table is moved.
  uint64_t hash_seed_;
  std::unique_ptr<KeySpace> default_space_ = std::make_unique<KeySpace>();
  std::vector<std::unique_ptr<KeySpace>> named_spaces_;
  Schema schema_;
  std::vector<Rule> rules_;
  bool has_quotas_ = false;
};

}  // namespace saekin::storage
