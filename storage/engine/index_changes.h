#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/base/outcome.h"
#include "storage/engine/plan.h"
#include "storage/engine/total_changes.h"
#include "storage/table/memory_demand.h"

namespace saekin::storage {

// The changes to indexes and lists of children that follow from a plan. They are not journaled,
// because a load derives them again. The transaction holds the locks of those indexes.
//
// An entry has the expiry of its record or child. The clock never goes back, so the two disappear
// at the same moment, without any write.
class IndexChanges {
 public:
  // An entry as the plan leaves it. If the plan removes it, its expiry is 0.
  struct Planned {
    std::string_view member;
    UnixTime expiry;
    uint64_t cas;
  };

  // The plan must have its cascades, and must outlive this object.
  explicit IndexChanges(Plan& plan);

  // Returns why the state after the plan would break a rule, if it would.
  Refusal check_constraints() const;
  // Returns about how much more of the kept quota the entries will use.
  ptrdiff_t kept_growth() const { return kept_growth_; }
  void add_to(MemoryDemand& demand) const;

  // Returns nothing if the plan leaves this key of a unique index or of a total as it is.
  std::optional<Planned> entry(RuleNumber rule, std::string_view index_key) const;
  std::vector<Planned> members(RuleNumber rule, std::string_view list) const;

  void note_in(SyncDependencies& dependencies, Position position) const noexcept;
  // `reservation` must hold the memory that add_to() asked for.
  void apply(Reservation& reservation) const noexcept;

 private:
  // If replies wait for a sync, a record that is rewritten lists its entries in unique indexes and
  // views as `unchanged`, because what a follow or a page of records returns has changed even so.
  // Only a total is rewritten.
  enum class Action : uint8_t { add, rewrite, set_expiry, unchanged, remove };

  struct Entry {
    RuleNumber rule;
    Action action;
    UnixTime expiry;
    std::string_view index_key;  // In a list of children, this is the record's id.
    // This is a record's id, a child's suffix, a Total, or a member of a view or a ranking.
    std::string_view member;
    uint64_t cas = 0;  // This is set for what is added to a unique index.
    SortedLists::Hint hint{};
  };
  using Entries = absl::InlinedVector<Entry, 4>;

  static size_t additions_in(std::span<const Entry> entries);
  static ptrdiff_t growth_in_entries(const Entry& entry);
  bool needs_unchanged_entries() const;
  const Item* indexed_item(const Target& target) const;
  Action action_for_retained_key(const Item* old, const IndexSchema& index, UnixTime expiry) const;
  void derive_for_record(const Change& change, const Target& target);
  void derive_for_child(const Change& change, const Target& target);
  void derive_for_key(const Rule& rule, Entry entry);
  void derive_for_totals();
  void push_unique(Entry entry);
  void push_listed(Entry entry);
  Refusal refuse_taken(const Entry& entry, std::string_view holder) const;

  Refusal check_unique_index(std::span<const Entry> entries) const;
  const Cause* check_child(const Target& child) const;
  bool has_record_afterwards(const Key& child) const;
  bool has_too_many_siblings(const Key& child) const;

  void apply_to_unique_index(const Entry& entry, Reservation& reservation) const noexcept;
  void apply_to_list(const Entry& entry, Reservation& reservation) const noexcept;
  void publish_size(RuleNumber rule, size_t entries) const noexcept;

  Plan& plan_;
  // Both are sorted by rule. The entries of a unique index are then sorted by key and by action.
  Entries unique_;
  Entries listed_;
  TotalChanges totals_;
  ptrdiff_t kept_growth_ = 0;
};

}  // namespace saekin::storage
