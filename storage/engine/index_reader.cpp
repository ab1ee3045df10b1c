#include "storage/engine/index_reader.h"

#include <algorithm>

#include "storage/engine/locked_slot.h"
#include "storage/engine/reads.h"
#include "storage/table/item_layout.h"

namespace saekin::storage {
namespace {

constexpr size_t visits_per_slice_max = 50'000;

// Scans the list as the planned members, which are in the order of the scan, will leave it.
void scan_with(const SortedLists& lists, const PageQuery& query,
               const std::vector<IndexChanges::Planned>& planned, SortedLists::Visit visit) {
  auto next = planned.begin();
  bool goes_on = true;
  const auto visit_planned_while = [&](auto condition) {
    for (; goes_on && next != planned.end() && condition(next->member); ++next) {
      goes_on = visit(next->member, next->expiry);
    }
  };
  lists.scan(query.list, query.range, [&](std::string_view member, UnixTime expiry) {
    visit_planned_while(
        [&](std::string_view other) { return query.range.reads_earlier(other, member); });
    if (next != planned.end() && next->member == member) {
      expiry = (next++)->expiry;
    }
    goes_on = goes_on && visit(member, expiry);
    return goes_on;
  });
  visit_planned_while([](std::string_view /*member*/) { return true; });
}

}  // namespace

LockedItem IndexReader::entry(RuleNumber rule, std::string_view index_key) const {
  if (const auto planned = changes_ != nullptr ? changes_->entry(rule, index_key) : std::nullopt) {
    return planned->expiry > now()
               ? LockedItem(make_loose_item(index_key, {.value = planned->member}, planned->cas))
               : LockedItem();
  }
  std::unique_lock held = lock(rule);
  const Item* const found = engine_.rule_data[rule].unique->find(index_key, now());
  return {std::move(held), found};
}

LockedItem IndexReader::record(const Key& key) const {
  if (plan_ == nullptr) {
    return get_item(engine_, key, /*counts_as_read=*/false);
  }
  return LockedSlot(*plan_, key).release_item();
}

IndexReader::Slice IndexReader::slice(const PageQuery& query) const {
  std::vector<IndexChanges::Planned> planned;
  if (changes_ != nullptr) {
    planned = changes_->members(query.rule, query.list);
    std::erase_if(planned, [&](const auto& each) { return !query.range.contains(each.member); });
    std::ranges::sort(planned, [&](const auto& left, const auto& right) {
      return query.range.reads_earlier(left.member, right.member);
    });
  }

  Slice slice;
  const std::unique_lock held = lock(query.rule);
  const UnixTime time = now();
  std::string_view last_passed;
  size_t visits = 0;
  const auto take = [&](std::string_view member, UnixTime expiry) {
    const bool is_live = expiry > time;
    if ((is_live && slice.members.size() == query.limit) || ++visits > visits_per_slice_max) {
      slice.resume_after = last_passed;
      return false;
    }
    last_passed = member;
    if (is_live) {
      slice.members.push_back(member);
    }
    return true;
  };
  const SortedLists& lists = *engine_.rule_data[query.rule].lists;
  planned.empty() ? lists.scan(query.list, query.range, take)
                  : scan_with(lists, query, planned, take);
  return slice;
}

std::unique_lock<ShardMutex> IndexReader::lock(RuleNumber rule) const {
  return plan_ == nullptr ? std::unique_lock(engine_.rule_data[rule].index_mutex())
                          : std::unique_lock<ShardMutex>();
}

}  // namespace saekin::storage
