#include "storage/engine/abandoned_sweep.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include "storage/base/numbers.h"
#include "storage/base/xattrs.h"
#include "storage/engine/collection_changes.h"
#include "storage/engine/commands.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/document.h"
#include "storage/engine/reads.h"
#include "storage/schema/staging.h"

namespace saekin::storage {
namespace {

// A transaction record has an entry for each attempt in this attribute.
constexpr std::string_view attempts_xattr = "attempts";

std::optional<Document> read_document(Engine& engine, const Key& key) {
  const LockedItem item = get_item_or_tombstone(engine, key);
  return item ? std::optional(Document::of(*item, engine.clock.now())) : std::nullopt;
}

// Returns false if the document has changed since it was read, or cannot be written.
bool change_xattr(Engine& engine, const Key& key, const Document& document, std::string_view name,
                  std::optional<std::string_view> value) {
  const std::string xattrs = with_xattr(document.xattrs, name, value);
  const Write write{.mode = WriteMode::replace,
                    .contents = {.value = document.body.text(),
                                 .flags = document.flags,
                                 .xattrs = xattrs,
                                 .is_tombstone = document.is_tombstone},
                    .cas = document.shown_cas,
                    .keeps_expiry = !document.is_tombstone,
                    .sets_xattrs = true};
  const Extraction extraction = prepare_write(engine, key, write);
  Transaction transaction(engine);
  transaction.include(key);
  transaction.include_targets(key, extraction);
  const Result result = transaction.run([&](Plan& plan) {
    LockedSlot slot(plan, key, &extraction);
    return engine.is_follower ? Result{Outcome::contended} : plan_command(slot, write);
  });
  return result.outcome == Outcome::ok;
}

// The start is a CAS of the transaction record, with its bytes reversed. CAS values count
// nanoseconds, and can be ahead of the clock.
bool has_expired(Engine& engine, const Key& record, const json::Body& entry) {
  uint64_t reversed_start = 0;
  const std::optional<uint32_t> milliseconds =
      number_in<uint32_t>(entry.answer({json::Query::Kind::get, "exp"}).text);
  if (!milliseconds || !absl::SimpleHexAtoi(entry.string_at("tst").value_or(""), &reversed_start)) {
    return false;
  }
  Shard& shard = engine.shards.shard_of(record);
  const std::lock_guard lock(shard.mutex());
  const uint64_t now = std::max(engine.clock.nanoseconds(), shard.last_cas());
  return now > __builtin_bswap64(reversed_start) + uint64_t{*milliseconds} * 1'000'000;
}

// Returns whether the attempt can never commit. An expired attempt first loses its entry, as it
// would to an SDK's cleanup, which makes a late commit fail.
bool end_if_abandoned(Engine& engine, const AttemptAddress& attempt) {
  const std::shared_ptr<const Collections> collections = current_collections(engine);
  const Collection* const collection = collections->find(attempt.collection);
  if (collection == nullptr) {
    return true;
  }
  const Key key = engine.rules.route(collection->id, attempt.key);
  const Document record = read_document(engine, key).value_or(Document());
  json::Body attempts{std::string(find_xattr(record.xattrs, attempts_xattr).value_or("{}"))};
  const std::string path = '`' + absl::StrReplaceAll(attempt.attempt_id, {{"`", "``"}}) + '`';
  if (!attempts.has(path)) {
    return true;
  }

  const json::Body entry(attempts.answer({json::Query::Kind::get, path}).text);
  const std::optional<std::string> state = entry.string_at("st");
  if ((state != "PENDING" && state != "ABORTED") || !has_expired(engine, key, entry)) {
    return false;
  }
  static_cast<void>(attempts.apply({json::Mutation::Kind::remove, path}));
  return state == "ABORTED" || change_xattr(engine, key, record, attempts_xattr, attempts.text());
}

void undo_if_abandoned(Engine& engine, const Key& key) {
  const std::optional<Document> document = read_document(engine, key);
  const std::optional<AttemptAddress> attempt =
      document ? attempt_address_in(document->xattrs) : std::nullopt;
  if (attempt && end_if_abandoned(engine, *attempt)) {
    change_xattr(engine, key, *document, staging_xattr, std::nullopt);
  }
}

}  // namespace

bool AbandonedSweep::step(Engine& engine) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || engine.holds.empty() || engine.is_follower || swept_at_ == engine.clock.now()) {
    return false;
  }
  std::unique_lock holds_lock(engine.holds.mutex());
  const std::optional<KeyName> holder = engine.holds.next_holder(position_);
  holds_lock.unlock();

  if (holder) {
    undo_if_abandoned(engine, engine.rules.route(*holder));
  } else {
    swept_at_ = engine.clock.now();
  }
  return holder.has_value();
}

}  // namespace saekin::storage
