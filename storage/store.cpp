#include "storage/store.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>
#include <string>

#include "storage/shard.h"

namespace saekin::storage {
namespace {

// The table uses a hash's low bits, so the shard is chosen by its high ones.
constexpr unsigned shard_bits_max = 8;
// With no other thread to avoid, shards only keep the table's directories small.
constexpr size_t shards_for_one_thread = 32;
// A shard holds a table page and an open segment however empty it is, so a small store has few.
constexpr size_t blocks_per_idle_shard = 2;
constexpr size_t blocks_per_shard_min = 60;
// Huge pages spare most TLB misses, but would multiply the size of a nearly empty server.
constexpr size_t data_blocks_before_huge_pages = 64;

// memcached's header and terminators, which count towards its item size limit.
constexpr size_t memcached_item_overhead_bytes = 59;

constexpr int write_attempts_max = 8;

size_t shard_count(const StoreConfig& config) {
  const size_t most = config.threads == 1 ? shards_for_one_thread : size_t{1} << shard_bits_max;
  const size_t affordable = config.memory_bytes / block_bytes / blocks_per_shard_min;
  return std::bit_floor(std::clamp<size_t>(affordable, 1, most));
}

Shards make_shards(const StoreConfig& config, BlockPool& pool, const Clock& clock) {
  const size_t count = shard_count(config);
  Shards shards;
  for (size_t index = 0; index < count; ++index) {
    const Shard::Identity identity{
        .index = index, .shard_count = count, .hash_seed = config.hash_seed};
    shards.push_back(std::make_unique<Shard>(identity, pool, clock));
  }
  return shards;
}

bool cas_differs(const Item& item, std::optional<uint64_t> cas) {
  return cas.has_value() && *cas != item.cas;
}

// Whether a set, add or replace may go ahead.
Outcome check_condition(const Item* present, const Write& request) {
  if (present == nullptr) {
    const bool needs_item = request.cas.has_value() || request.mode == WriteMode::replace;
    return needs_item ? Outcome::not_found : Outcome::ok;
  }
  if (request.cas.has_value()) {
    return cas_differs(*present, request.cas) ? Outcome::cas_differs : Outcome::ok;
  }
  return request.mode == WriteMode::add ? Outcome::exists : Outcome::ok;
}

// One key under its shard's lock: what is there, and the means to store something else.
class Place {
 public:
  Place(Shard& shard, const Key& key, Reservation& reservation)
      : lock_(shard.mutex()),
        shard_(shard),
        key_(key),
        reservation_(reservation),
        present_(shard.find(key)) {}

  const Item* present() const { return present_; }

  // Ends the use of present().
  Result put(const Contents& contents) {
    const Item* const item = shard_.put(key_, present_, contents, reservation_);
    if (item == nullptr) {
      return {Outcome::no_memory};
    }
    return {.outcome = Outcome::ok, .cas = item->cas, .created = present_ == nullptr};
  }

 private:
  std::lock_guard<ShardMutex> lock_;
  Shard& shard_;
  const Key& key_;
  Reservation& reservation_;
  Item* present_;
};

Result put_number(Place& place, uint64_t number, uint32_t flags, UnixTime expiry) {
  std::array<char, std::numeric_limits<uint64_t>::digits10 + 1> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), number).ptr;
  Result result = place.put({.value = {digits.data(), end}, .flags = flags, .expiry = expiry});
  result.number = number;
  return result;
}

}  // namespace

Store::Store(const StoreConfig& config)
    : item_bytes_max_(config.item_bytes_max),
      evict_(config.evict),
      hash_seed_(config.hash_seed),
      clock_(config.start_time),
      pool_(config.memory_bytes,
            shard_count(config) * blocks_per_idle_shard + data_blocks_before_huge_pages),
      shards_(make_shards(config, pool_, clock_)),
      reclaimer_(shards_, {.evict = config.evict,
                           .concurrent_blocks_max = pool_.block_count() / (4 * config.threads),
                           .on_first_eviction = config.on_first_eviction}) {}

// Runs `change` on the key's place. If it finds no memory, makes room with the shard unlocked and
// runs it afresh, since the item may have changed meanwhile.
template <typename Change>
Result Store::change_item(const Key& key, Change change) {
  Shard& shard = shard_of(key);
  std::unique_lock<std::mutex> turn;
  Reservation reservation(pool_);
  for (int attempt = 1;; ++attempt) {
    const Result result = change(Place(shard, key, reservation));
    if (result.outcome != Outcome::no_memory || attempt == write_attempts_max) {
      return result;
    }
    if (!turn) {
      turn = reclaimer_.wait_for_turn(reservation);
    }
    if (!reclaimer_.make_room(shard, reservation)) {
      return result;
    }
  }
}

// Each kind of miss has a loop of its own, so that the walks of the page tables overlap as well.
void Store::prefetch(std::span<const Key> keys) const {
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_slot(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).table().prefetch_item(key.hash);
  }
  for (const Key& key : keys) {
    shard_of(key).mutex().prefetch();
  }
}

LockedItem Store::get(const Key& key) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex());
  Item* const item = shard.find(key);
  if (item != nullptr) {
    shard.note_read(*item);
  }
  return {std::move(lock), item};
}

LockedItem Store::touch(const Key& key, UnixTime expiry) {
  Shard& shard = shard_of(key);
  std::unique_lock lock(shard.mutex());
  Item* const item = shard.find(key);
  if (item != nullptr) {
    shard.note_read(*item);
    shard.set_expiry(*item, expiry);
  }
  return {std::move(lock), item};
}

Result Store::write(const Key& key, const Write& request) {
  if (!fits(key, request.contents.value.size(), request.contents.flags)) {
    return refuse_oversized(key, request.mode);
  }
  if (is_concatenation(request.mode)) {
    return concatenate(key, request);
  }
  const Result result = change_item(key, [&](Place&& place) {
    const Outcome condition = check_condition(place.present(), request);
    return condition == Outcome::ok ? place.put(request.contents) : Result{condition};
  });
  return result.outcome == Outcome::no_memory ? refuse(key, request.mode, result.outcome) : result;
}

Result Store::refuse_oversized(const Key& key, WriteMode mode) {
  return refuse(key, mode, Outcome::too_large);
}

Result Store::count(const Key& key, const Count& request) {
  return change_item(key, [&](Place&& place) -> Result {
    const Item* const present = place.present();
    if (present == nullptr) {
      return request.initial ? put_number(place, *request.initial, 0, request.expiry)
                             : Result{Outcome::not_found};
    }
    if (cas_differs(*present, request.cas)) {
      return {Outcome::cas_differs};
    }
    const std::optional<uint64_t> number = parse_counter(present->value());
    if (!number) {
      return {Outcome::not_a_number};
    }
    return put_number(place, step_counter(*number, request.direction, request.delta),
                      present->flags(), present->expiry);
  });
}

Result Store::remove(const Key& key, std::optional<uint64_t> cas) {
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex());
  Item* const item = shard.find(key);
  if (item == nullptr) {
    return {Outcome::not_found};
  }
  if (cas_differs(*item, cas)) {
    return {Outcome::cas_differs};
  }
  shard.drop(key.hash, *item);
  return {Outcome::ok};
}

void Store::flush(UnixTime when) {
  const std::lock_guard lock(flush_mutex_);
  flush_at_ = when;
  if (flush_at_ <= now()) {
    flush_now();
  }
}

void Store::advance_clock(TimePoint now) {
  const std::lock_guard lock(flush_mutex_);
  if (flush_at_ <= Clock::to_unix_time(now)) {
    flush_now();
  }
  clock_.advance_to(now);
}

Statistics Store::statistics() const {
  Statistics total;
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex());
    total += shard->statistics();
  }
  return total;
}

Shard& Store::shard_of(const Key& key) const {
  return *shards_[(key.hash >> (64 - shard_bits_max)) & (shards_.size() - 1)];
}

bool Store::fits(const Key& key, size_t value_bytes, uint32_t flags) const {
  const size_t overhead_bytes = memcached_item_overhead_bytes + (flags != 0 ? sizeof flags : 0);
  return overhead_bytes + key.bytes.size() + value_bytes <= item_bytes_max_;
}

// A cache must not go on serving a value that its client has tried to overwrite.
Result Store::refuse(const Key& key, WriteMode mode, Outcome outcome) {
  if (evict_ && mode == WriteMode::set) {
    static_cast<void>(remove(key));
  }
  return {outcome};
}

Result Store::concatenate(const Key& key, const Write& request) {
  const std::string_view addition = request.contents.value;
  return change_item(key, [&](Place&& place) -> Result {
    const Item* const present = place.present();
    if (present == nullptr) {
      return {Outcome::not_stored};
    }
    if (cas_differs(*present, request.cas)) {
      return {Outcome::cas_differs};
    }
    const size_t joined_bytes = present->value_bytes() + addition.size();
    if (!fits(key, joined_bytes, present->flags())) {
      return {Outcome::not_stored};
    }
    const bool at_end = request.mode == WriteMode::append;
    std::string joined(joined_bytes, '\0');
    present->copy_value(joined.data() + (at_end ? 0 : addition.size()));
    std::ranges::copy(addition, joined.data() + (at_end ? present->value_bytes() : 0));
    return place.put({.value = joined, .flags = present->flags(), .expiry = present->expiry});
  });
}

// Every shard is locked before any is released, so no client sees a flush half done.
void Store::flush_now() {
  flush_at_ = never;
  std::vector<std::unique_lock<ShardMutex>> locks;
  locks.reserve(shards_.size());
  for (const auto& shard : shards_) {
    locks.emplace_back(shard->mutex());
    shard->flush();
  }
}

}  // namespace saekin::storage
