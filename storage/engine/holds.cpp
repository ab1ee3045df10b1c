#include "storage/engine/holds.h"

#include <algorithm>
#include <cstring>

#include "storage/schema/staging.h"

namespace saekin::storage {
namespace {

constexpr size_t holder_bytes_max =
    sizeof(RuleNumber) + id_bytes_max + child_separator.size() + suffix_bytes_max;
static_assert(sizeof(uint64_t) + holder_bytes_max <= SortedLists::text_bytes_max);

std::string bytes_of(auto number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// If two claims ever have the same hash, a write is refused until a transaction has ended.
std::string claim_on(RuleNumber rule, std::string_view text) {
  return bytes_of(hash_key(text, rule));
}

}  // namespace

std::vector<Holds::Hold> Holds::of(const Key& key, std::string_view note) const {
  const std::string holder = note.empty() ? "" : holder_of(key);
  if (holder.empty() || holder.size() > holder_bytes_max) {  // No child can have such a key.
    return {};
  }

  std::vector<Hold> holds{{"", holder}};
  if (key.kind == KeyKind::child) {
    holds.push_back({claim_on(key.rule, rules_.parts_of(key).id), holder});
  }
  const Rule& rule = rules_[key.rule];
  const std::string staged_keys = staged_keys_in(note);
  for (size_t index = 0; index < rule.record->indexes.size(); ++index) {
    for (const std::string_view index_key : EncodedKeys{staged_keys}.of_index(index)) {
      holds.push_back({claim_on(rule.index_rule(index), index_key), holder});
    }
  }
  std::ranges::sort(holds);
  holds.erase(std::unique(holds.begin(), holds.end()), holds.end());
  return holds;
}

size_t Holds::count_others(RuleNumber rule, std::string_view text, const Key& key,
                           size_t count_max) const {
  const std::string own = holder_of(key);
  size_t count = 0;
  lists_.scan(claim_on(rule, text), {}, [&](std::string_view holder, UnixTime /*expiry*/) {
    count += holder != own ? 1 : 0;
    return count < count_max;
  });
  return count;
}

std::optional<KeyName> Holds::next_holder(std::string& position) const {
  MemberRange rest;
  rest.continue_after(std::exchange(position, ""));
  lists_.scan("", rest, [&](std::string_view holder, UnixTime /*expiry*/) {
    position = holder;
    return false;
  });
  if (position.empty()) {
    return std::nullopt;
  }
  RuleNumber number = 0;
  std::memcpy(&number, position.data(), sizeof number);
  const Rule& rule = rules_[number];
  return KeyName{rule.space->id, rule.record->prefix + position.substr(sizeof number)};
}

[[gnu::noinline]] void Holds::add(std::span<const Hold> holds, Reservation& reservation) noexcept {
  for (const auto& [claim, holder] : holds) {
    lists_.add(claim, holder, never, reservation);
  }
  size_ = lists_.size();
}

[[gnu::noinline]] void Holds::remove(std::span<const Hold> holds) noexcept {
  for (const auto& [claim, holder] : holds) {
    lists_.remove(claim, holder);
  }
  lists_.compact();
  size_ = lists_.size();
}

std::string Holds::holder_of(const Key& key) const {
  const Rule& rule = rules_[key.rule];
  return bytes_of(rule.record_rule).append(key.bytes.substr(rule.record->prefix.size()));
}

}  // namespace saekin::storage
