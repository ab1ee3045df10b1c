#include "storage/engine/sequences.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "storage/base/numbers.h"
#include "storage/engine/locked_slot.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

constexpr size_t digits_max = std::numeric_limits<uint64_t>::digits10 + 1;

std::optional<uint64_t> last_issued(const LockedSlot& slot) {
  if (slot.item() == nullptr) {
    return std::nullopt;
  }
  const Lease& lease = slot.plan().engine.rule_data[slot.key().rule].lease;
  return std::max(number_in<uint64_t>(slot.item()->short_value()).value_or(0), lease.floor());
}

// If every write is synced before its reply, no number can be lost, and no lease is needed.
bool needs_leases(const Engine& engine) {
  return engine.journal != nullptr && engine.journal->policy() != SyncPolicy::always;
}

void add_lease(const LockedSlot& slot, uint64_t limit) {
  Plan& plan = slot.plan();
  plan.add(lease_entry(slot.key(), limit), {slot.key(), &plan.engine.shards.shard_of(slot.key())});
}

Result issue(LockedSlot& slot, uint64_t number, const ItemAttributes& attributes = {}) {
  Plan& plan = slot.plan();
  if (needs_leases(plan.engine)) {
    const Lease& lease = plan.engine.rule_data[slot.key().rule].lease;
    if (const std::optional<uint64_t> limit = lease.renewal_for(number, plan.now)) {
      add_lease(slot, *limit);
    }
  }

  char* const start = plan.scratch.allocate(digits_max);
  const std::string_view digits(start, std::to_chars(start, start + digits_max, number).ptr);
  Result result = slot.put({.value = digits, .index_keys = padding_for(digits)}, attributes);
  result.number = number;
  return result;
}

Result change_sequence(Engine& engine, const Key& key, Origin origin, auto plan_change) {
  Transaction transaction(engine, origin);
  transaction.include(key);
  const Result result = transaction.run([&](Plan& plan) {
    LockedSlot slot(plan, key);
    return plan_change(slot);
  });
  if (result.outcome == Outcome::ok && needs_leases(engine)) {
    const Lease& lease = engine.rule_data[key.rule].lease;
    engine.sync_dependencies->note_lease(key, lease.position_covering(result.number));
  }
  return result;
}

}  // namespace

std::string_view padding_for(std::string_view digits) {
  static constexpr std::array<char, digits_max + 1> zeros{};
  return {zeros.data(), zeros.size() - digits.size()};
}

[[gnu::noinline]] Result write_sequence(Engine& engine, const Key& key, const Write& request) {
  const std::optional<uint64_t> number = number_in<uint64_t>(request.contents.value);
  const bool adds = request.mode == WriteMode::add;
  if ((request.mode != WriteMode::set && !adds) || request.cas || !number) {
    return refuse(causes::sequence_write);
  }
  const uint64_t start = engine.rules[key.rule].sequence->start;
  return change_sequence(engine, key, Origin::live, [&](LockedSlot& slot) {
    const bool is_lower = *number < last_issued(slot).value_or(start);
    if (adds && (slot.item() != nullptr || is_lower)) {
      return Result{Outcome::exists};  // The sequence is in effect at `start` before its first use.
    }
    return is_lower ? refuse(causes::sequence_lowered) : issue(slot, *number);
  });
}

[[gnu::flatten]] Result count_sequence(Engine& engine, const Key& key, const Count& request) {
  if (request.direction == Direction::down) {
    return refuse(causes::sequence_write);
  }
  if (request.delta == 0) {
    return refuse(causes::sequence_zero_increment);
  }
  const uint64_t start = engine.rules[key.rule].sequence->start;
  return change_sequence(engine, key, Origin::live, [&](LockedSlot& slot) {
    const std::optional<uint64_t> last = last_issued(slot);
    if (!last || *last < start) {
      return issue(slot, start);
    }
    if (slot.rejects(request.cas)) {
      return slot.rejection();
    }
    const bool wraps = request.delta > std::numeric_limits<uint64_t>::max() - *last;
    return wraps ? refuse(causes::sequence_wraps) : issue(slot, *last + request.delta);
  });
}

Result rebuild_sequence(Engine& engine, const Key& key) {
  return change_sequence(engine, key, Origin::index_rebuild, [](LockedSlot& slot) {
    const Item& item = *slot.item();
    const std::optional<uint64_t> number = parse_counter(item.value());
    if (!number) {
      return refuse(causes::sequence_not_a_number);
    }
    return issue(slot, *number, {.chosen_cas = item.cas, .binary_key = item.access.binary_key});
  });
}

std::optional<uint64_t> lease_limit_of(Engine& engine, const Key& key) {
  const std::lock_guard lock(engine.shards.shard_of(key).mutex());
  return engine.rule_data[key.rule].lease.limit();
}

void inherit_lease(Engine& engine, const Key& key) {
  const std::lock_guard lock(engine.shards.shard_of(key).mutex());
  engine.rule_data[key.rule].lease.inherit();
}

void end_lease(Engine& engine, const Key& key) {
  // If the disk is full, this is refused and the gap stays.
  static_cast<void>(change_sequence(engine, key, Origin::live, [&](LockedSlot& slot) {
    const std::optional<uint64_t> last = last_issued(slot);
    if (last && engine.rule_data[key.rule].lease.limit()) {
      add_lease(slot, *last);
    }
    return Result{Outcome::ok};
  }));
}

}  // namespace saekin::storage
