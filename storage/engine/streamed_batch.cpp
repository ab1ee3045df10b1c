#include "storage/engine/streamed_batch.h"

#include <algorithm>
#include <mutex>

#include "storage/base/causes.h"
#include "storage/engine/declared_keys.h"
#include "storage/engine/sequences.h"
#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

using Kind = Change::Kind;

class StreamedBatch {
 public:
  StreamedBatch(Engine& engine, std::span<const Change> batch) : engine_(engine), batch_(batch) {
    steps_.reserve(batch.size());
    for (const Change& change : batch) {
      const Key key = engine.rules.route(change.collection, change.key);
      const bool is_put = change.kind == Kind::put;
      steps_.push_back(
          {key, is_put ? prepare_write(engine, key, {.contents = change.contents}) : Extraction()});
      if (change.kind == Kind::collections) {
        const std::optional<Collections> decoded = Collections::decode(change.contents.value);
        collections_ = decoded ? std::make_shared<Collections>(*decoded) : nullptr;
      }
    }
  }

  // No leader would have committed a batch that fails these checks.
  bool is_valid() const {
    absl::InlinedVector<std::pair<CollectionId, std::string_view>, 8> names;
    for (size_t index = 0; index < batch_.size(); ++index) {
      if (!is_valid(batch_[index], steps_[index])) {
        return false;
      }
      if (batch_[index].changes_item()) {
        names.emplace_back(batch_[index].collection, batch_[index].key);
      }
    }
    std::ranges::sort(names);
    const auto items = static_cast<size_t>(std::ranges::count_if(batch_, &Change::leaves_item));
    return items <= steps_per_batch_max + 1 && std::ranges::adjacent_find(names) == names.end();
  }

  Result commit(bool stores_cache_items) {
    std::unique_lock control(engine_.control_mutex, std::defer_lock);
    Transaction transaction(engine_, Origin::stream);
    transaction.protect_items();
    for (const Step& step : steps_) {
      if (!step.key.bytes.empty()) {
        transaction.include(step.key);
      } else if (!control) {
        control.lock();
        transaction.include_all_shards();
      }
    }
    return transaction.run([&](Plan& plan) {
      plan.collections = &collections_;
      for (size_t index = 0; index < batch_.size(); ++index) {
        if (!add(plan, batch_[index], steps_[index], stores_cache_items)) {
          plan.discard_changes();
          return refuse(causes::streamed_batch_invalid);
        }
      }
      return Result{Outcome::ok};
    });
  }

 private:
  struct Step {
    Key key;
    Extraction extraction;
  };

  bool is_valid(const Change& change, const Step& step) const {
    const Key& key = step.key;
    if (change.kind == Kind::collections) {
      return collections_ != nullptr;
    }
    if (change.kind == Kind::catalog) {  // A catalog is a batch of its own.
      return false;
    }
    if (!change.leaves_item()) {
      return change.kind != Kind::lease || key.kind == KeyKind::sequence;
    }
    const bool is_delta_without_base = change.kind != Kind::put && !change.is_delta();
    if (key.is_lookup() || key.kind == KeyKind::malformed || is_delta_without_base ||
        (key.is_always_kept() && !change.attributes.kept) ||
        (!change.contents.xattrs.empty() && !key.allows_xattrs())) {
      return false;
    }
    if (key.kind == KeyKind::sequence) {
      return change.kind == Kind::put && is_digit_id(change.contents.value);
    }
    if (key.kind != KeyKind::record) {
      return true;
    }
    const bool may_expire = !engine_.rules[key.rule].forbids_expiry || change.contents.is_tombstone;
    return step.extraction.cause == nullptr && (change.contents.expiry == never || may_expire) &&
           (change.kind == Kind::put || change.kind == Kind::touch);
  }

  // Returns false if a kept item is not as the change expects it.
  bool add(Plan& plan, Change change, const Step& step, bool stores_cache_items) const {
    if (!change.changes_item()) {
      const bool has_key = change.kind == Kind::lease;
      plan.add(change, has_key ? Target{step.key, &engine_.shards.shard_of(step.key)} : Target{});
      return true;
    }
    const Target target = plan.target_of(step.key);
    const Item* const stored = target.stored;
    // Eviction is local, so this node may lack the cache item that a delta applies to.
    const bool lacks_base =
        change.is_delta() && (stored == nullptr || stored->cas != change.base_cas ||
                              stored->kept != change.attributes.kept || stored->has_xattrs());
    if (lacks_base && change.attributes.kept) {
      return false;
    }
    if (lacks_base || (!change.attributes.kept && !stores_cache_items)) {
      change = Change::removal_of(step.key);
    } else if (change.kind == Kind::append || change.kind == Kind::prepend) {
      const bool at_end = change.kind == Kind::append;
      change.contents.value = plan.scratch.join(*stored, change.addition, at_end);
    }
    set_index_keys(change.contents, step.extraction);
    if (step.key.kind == KeyKind::sequence) {
      change.contents.index_keys = padding_for(change.contents.value);
    }
    plan.add(change, target);
    return true;
  }

  Engine& engine_;
  const std::span<const Change> batch_;
  absl::InlinedVector<Step, 1> steps_;
  std::shared_ptr<const Collections> collections_;
};

}  // namespace

Result commit_streamed_batch(Engine& engine, std::span<const Change> batch) {
  StreamedBatch streamed(engine, batch);
  if (!streamed.is_valid()) {
    return refuse(causes::streamed_batch_invalid);
  }
  const Result result = streamed.commit(/*stores_cache_items=*/true);
  const bool may_evict = result.outcome == Outcome::no_memory && engine.evicts;
  return may_evict ? streamed.commit(/*stores_cache_items=*/false) : result;
}

}  // namespace saekin::storage
