#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "protocol/sasl_plain.h"
#include "server/durability/reply_gate.h"
#include "server/execute/counters.h"
#include "server/execute/principal.h"
#include "server/execute/work_budget.h"
#include "server/security/credentials.h"
#include "storage/edit.h"
#include "storage/store.h"

namespace saekin::server {

// The way from a dialect to the items. Each thread has one. It checks the client's rights for each
// key, counts the statistics, charges the turn's budget, and notes what the reply must wait for.
// storage/store.h says what the operations do. They need a principal that is admitted. Call
// may_administer() before walk(), change_collections() or set_memory_bytes().
class Executor {
 public:
  // The range in which the memory limit can be set.
  struct MemoryRange {
    size_t least_bytes;
    size_t most_bytes;
  };

  Executor(storage::Store& store, const Credentials& credentials, Counters& counters)
      : store_(store),
        credentials_(credentials),
        counters_(counters),
        rules_mutex_(store.rules_lock().add_own_mutex()),
        syncs_every_change_(store.syncs_every_change()),
        is_replicated_(store.is_replicated()) {}

  // Starts a turn of one client, with a full budget. `principal` must outlive the turn. The turn
  // lasts as long as the result, which keeps the rules from changing.
  [[nodiscard]] std::unique_lock<std::mutex> begin_turn(Principal& principal, Access access);
  Access access() const { return access_; }
  const Principal& principal() const { return *principal_; }
  WorkBudget& budget() { return budget_; }
  const ReplyGate::Dependencies& dependencies() const { return dependencies_; }
  // Makes this turn's replies wait until the whole journal is synced, whatever --fsync says.
  void require_full_sync() { dependencies_.sync_through = ReplyGate::unlimited; }
  // Makes them wait until the whole journal is as safe as an acknowledged write.
  void depend_on_everything();

  // Checks a password, and admits the client or withdraws its admission. `login` is empty if the
  // attempt could not be parsed.
  bool log_in(const std::optional<protocol::Login>& login);
  // Does the same for a password that the dialect has checked. `user` is empty if it was wrong.
  void finish_login(std::optional<std::string_view> user);
  void log_out();
  // If the answer is no, it counts as a denial. Of the members below, only flush() asks this
  // itself.
  bool may_administer(Duty duty);

  // These take no lock, and any client may cause them.
  storage::Key key(std::string_view bytes) const { return store_.key(bytes); }
  storage::Key key(storage::CollectionId collection, std::string_view bytes) const {
    return store_.key(collection, bytes);
  }
  void prefetch(std::span<const storage::Key> keys) const { store_.prefetch(keys); }
  storage::UnixTime now() const { return store_.now(); }
  const storage::Clock& clock() const { return store_.clock(); }
  size_t item_bytes_max() const { return store_.item_bytes_max(); }
  bool fits(const storage::Key& key, size_t value_bytes, uint32_t flags) const {
    return store_.fits(key, value_bytes, flags);
  }

  storage::LockedItem get(const storage::Key& key);
  storage::LockedItem get_with_tombstone(const storage::Key& key);
  storage::LockedItem peek(const storage::Key& key);
  storage::Fetched touch(const storage::Key& key, storage::UnixTime expiry, bool wants_value);
  storage::Fetched fetch(const storage::Key& key, const storage::Fetch& request);
  void lend(const storage::LockedItem& item, storage::ValueLoan& loan) { store_.lend(item, loan); }
  bool walk(storage::Cursor& cursor, const storage::ItemVisitor& visit,
            std::optional<storage::CollectionId> collection = storage::default_collection);
  // This differs after any change to a declared key, to the collections or to the rules.
  uint64_t data_version() const;
  std::string catalog();
  storage::RuleChangeStatus rule_change_status();

  // The result is valid until the next call.
  const storage::Collections& collections();
  storage::CollectionFault change_collections(
      absl::FunctionRef<storage::CollectionFault(storage::Collections&)> change);
  bool is_read_only_user() const { return permit_ != nullptr && permit_->is_read_only; }
  bool may_change() const { return access_ <= Access::relayed; }

  storage::Result write(const storage::Key& key, const storage::Write& request);
  storage::Result refuse_oversized(const storage::Key& key, const storage::Write& request);
  storage::Edited edit(const storage::Key& key, const storage::Edit& request);
  storage::Result count(const storage::Key& key, const storage::Count& request);
  storage::Result remove(const storage::Key& key, std::optional<uint64_t> cas);
  storage::Result invalidate(const storage::Key& key, const storage::Invalidate& request);
  storage::Result unlock(const storage::Key& key, uint64_t cas);
  void note_valid_json(const storage::Key& key, std::string_view value) {
    store_.note_valid_json(key, value);
  }
  storage::Result flush(storage::UnixTime when);
  uint64_t draw_cas(const storage::Key& key, uint64_t floor);

  MemoryRange memory_range() const;
  void set_memory_bytes(size_t bytes);

 private:
  storage::Store& admitted_store() const;
  void refresh_rights();
  const storage::Cause* cause_to_refuse(const storage::Key& key, bool changes) const;
  const storage::Cause* cause_to_refuse_write(const storage::Key& key) const;
  storage::LockedItem read_if_allowed(const storage::Key& key, auto read);
  storage::Result change_if_allowed(const storage::Key& key, auto change);
  void note_refusal(const storage::Refusal& refusal);
  storage::Fetched fetch_if_allowed(const storage::Key& key, const storage::Fetch& request);
  void depend_on(const storage::Key& key);
  void note_read(const storage::Key& key, const storage::LockedItem& item);
  void note_fetch(const storage::Key& key, const storage::Fetch& request,
                  const storage::Fetched& fetched);
  void note_change(const storage::Key& key, const storage::Result& result);

  void count_write(const storage::Write& request, const storage::Result& result);
  void count_batch(const storage::Write& request, const storage::Result& result);
  void count_delete(storage::Outcome outcome);
  void count_refusal(storage::Outcome outcome);

  storage::Store& store_;
  const Credentials& credentials_;
  Counters& counters_;
  std::mutex& rules_mutex_;
  const bool syncs_every_change_;
  const bool is_replicated_;
  std::shared_ptr<const storage::Collections> collections_;
  storage::UnixTime denial_logged_at_ = 0;

  // These belong to the present turn.
  Principal* principal_ = nullptr;
  const storage::Permit* permit_ = nullptr;
  Access access_ = Access::full;
  WorkBudget budget_;
  ReplyGate::Dependencies dependencies_;
};

}  // namespace saekin::server
