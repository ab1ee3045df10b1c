#include "storage/engine/commands.h"

#include <charconv>
#include <limits>

namespace saekin::storage {
namespace {

// A change that builds on the old value keeps the way in which the key was first written.
ItemAttributes with_key_spelling(const Item& item, ItemAttributes attributes) {
  attributes.binary_key = item.access.binary_key;
  return attributes;
}

// A change that does not refresh the value also leaves a stale item stale.
ItemAttributes with_recache_state(const Item& item, ItemAttributes attributes) {
  attributes.stale = item.access.stale;
  attributes.recache_won = item.access.recache_won;
  return with_key_spelling(item, attributes);
}

// A value with an old CAS may still be newer than the stored one. Writing it does not extend the
// item's lifetime, and does not end a recache that a client has won.
[[gnu::noinline]] Result overwrite_as_stale(LockedSlot& slot, Contents contents,
                                            ItemAttributes attributes) {
  contents.expiry = slot.item()->expiry;
  attributes.stale = true;
  attributes.recache_won = slot.item()->access.recache_won;
  return slot.put(contents, attributes);
}

Result put_number(LockedSlot& slot, uint64_t number, Contents contents,
                  const ItemAttributes& attributes) {
  constexpr size_t digits_max = std::numeric_limits<uint64_t>::digits10 + 1;
  char* const digits = slot.plan().scratch.allocate(digits_max);
  contents.value = {digits, std::to_chars(digits, digits + digits_max, number).ptr};
  Result result = slot.put(contents, attributes);
  result.number = number;
  return result;
}

Result overwrite(LockedSlot& slot, const Write& request) {
  const Item* const item = slot.item();
  if (item == nullptr) {
    if (request.cas || request.mode == WriteMode::replace) {
      return slot.miss(Outcome::not_found);
    }
  } else if (request.mode == WriteMode::add && !request.cas) {
    return {Outcome::exists};
  } else if (slot.rejects(request.cas)) [[unlikely]] {
    // No item ever had the CAS 0, so memcached does not count it as an old one.
    const bool accepted = request.accepts_old_cas && !slot.is_locked() && *request.cas != 0 &&
                          *request.cas < item->cas;
    return accepted ? overwrite_as_stale(slot, request.contents, request.attributes)
                    : slot.rejection();
  } else if (request.keeps_expiry) [[unlikely]] {
    Contents contents = request.contents;
    contents.expiry = item->expiry;
    return slot.put(contents, request.attributes);
  }
  return slot.put(request.contents, request.attributes);
}

// Returns the refusal of a command that builds on the key's old value, if it has one.
std::optional<Result> refusal_to_modify(const LockedSlot& slot, std::optional<uint64_t> cas) {
  if (slot.item() != nullptr && slot.rejects(cas)) {
    return slot.rejection();
  }
  if (slot.key().kind == KeyKind::record) {
    return refuse(causes::record_edit);
  }
  return std::nullopt;
}

[[gnu::noinline]] Result concatenate(LockedSlot& slot, const Write& request) {
  const Item* const item = slot.item();
  if (item == nullptr && !request.creates) {
    return slot.miss(Outcome::not_stored);
  }
  if (const std::optional<Result> refusal = refusal_to_modify(slot, request.cas)) {
    return *refusal;
  }
  if (item == nullptr) {
    return slot.put(request.contents, request.attributes);
  }
  const std::string_view addition = request.contents.value;
  if (!slot.plan().engine.fits(slot.key(),
                               item->value_bytes() + item->xattrs_bytes() + addition.size(),
                               item->flags())) {
    return {Outcome::outgrown};
  }
  return slot.concatenate(addition, /*at_end=*/request.mode == WriteMode::append,
                          with_key_spelling(*item, request.attributes));
}

}  // namespace

Result plan_command(LockedSlot& slot, const Write& request) {
  slot.raise_cas(request.cas_floor);
  if (request.sets_xattrs) [[unlikely]] {
    slot.expose_xattrs();
  }
  return is_concatenation(request.mode) ? concatenate(slot, request) : overwrite(slot, request);
}

Result plan_command(LockedSlot& slot, const Count& request) {
  const Item* const item = slot.item();
  if (item == nullptr && !request.initial) {
    return slot.miss(Outcome::not_found);
  }
  if (const std::optional<Result> refusal = refusal_to_modify(slot, request.cas)) {
    return *refusal;
  }
  if (item == nullptr) {
    return put_number(slot, *request.initial, {.expiry = request.expiry}, request.attributes);
  }
  const std::optional<uint64_t> number =
      item->chained ? parse_counter(item->value()) : parse_counter(item->short_value());
  if (!number) {
    return {Outcome::not_a_number};
  }
  slot.plan().updates_counter = true;
  return put_number(slot, step_counter(*number, request.direction, request.delta),
                    {.flags = item->flags(), .expiry = request.new_expiry.value_or(item->expiry)},
                    with_recache_state(*item, request.attributes));
}

Result plan_command(LockedSlot& slot, const Remove& request) {
  if (slot.item() == nullptr) {
    return slot.miss(Outcome::not_found);
  }
  return slot.rejects(request.cas) ? slot.rejection() : slot.remove();
}

Result plan_command(LockedSlot& slot, const Invalidate& request) {
  const Item* const item = slot.item();
  if (item == nullptr) {
    return slot.miss(Outcome::not_found);
  }
  if (slot.rejects(request.cas)) {
    return slot.rejection();
  }
  const UnixTime expiry = request.new_expiry.value_or(item->expiry);
  const ItemAttributes attributes = with_key_spelling(*item, request.attributes);
  return request.empties_value ? slot.put({.expiry = expiry}, attributes)
                               : slot.touch(expiry, attributes);
}

Result plan_command(LockedSlot& slot, const Fetch& request) {
  const Item* const item = slot.item();
  if (item == nullptr) {
    if (request.expiry_if_created) {
      return slot.put({.expiry = *request.expiry_if_created}, request.attributes);
    }
    return request.new_expiry ? slot.miss(Outcome::not_found) : Result{Outcome::not_found};
  }

  const bool locks = request.lock_seconds != 0;
  if (!locks && !request.new_expiry) {
    return {Outcome::ok};
  }
  if (slot.is_locked()) {
    return slot.rejection();
  }
  const UnixTime expiry = request.new_expiry.value_or(item->expiry);
  const bool changes_cas = locks || (request.new_expiry_changes_cas && expiry != item->expiry);
  return changes_cas ? slot.touch(expiry, with_recache_state(*item, {})) : slot.touch(expiry);
}

}  // namespace saekin::storage
