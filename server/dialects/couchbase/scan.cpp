#include "server/dialects/couchbase/scan.h"

#include "protocol/big_endian.h"

namespace saekin::server::couchbase {
namespace {

// The constant stands for the string, its place in the tree and the allocator's header.
size_t window_bytes_of(const std::string& entry) {
  return 64 + entry.size();
}

}  // namespace

std::optional<std::string> Scan::step(Executor& executor) {
  if (!is_walking_ && !window_.empty()) {
    std::string key = std::move(window_.extract(window_.begin()).value());
    window_bytes_ -= window_bytes_of(key);
    --terms_.keys_max;
    return key.erase(0, terms_.seed ? sizeof(uint64_t) : 0);
  }

  if (!is_walking_) {
    terms_.range.start_at(std::exchange(first_left_out_, std::nullopt).value());
    cursor_ = {};
    claim_window(0);
  }
  if (window_bytes_max_ == 0) {
    const size_t free_bytes = shared_bytes_max - std::min(shared_bytes_max, shared_bytes_.load());
    claim_window(std::max(window_bytes_min, free_bytes / 2));
  }
  executor.budget().charge_walk_step();
  is_walking_ = executor.walk(
      cursor_, [&](const storage::Item& item) { consider(item.key(), executor.budget()); },
      terms_.collection);
  if (!is_walking_) {
    claim_window(window_bytes_);
  }
  return std::nullopt;
}

void Scan::consider(std::string_view key, WorkBudget& budget) {
  std::string with_hash;
  if (terms_.seed) {
    key = with_hash = protocol::pack_big_endian(storage::hash_key(key, *terms_.seed)).append(key);
  }
  if (!terms_.range.contains(key) || (first_left_out_ && key >= *first_left_out_)) {
    return;
  }
  budget.charge_sorted_key();
  window_bytes_ += window_bytes_of(*window_.emplace(key).first);
  while (window_bytes_ > window_bytes_max_ || window_.size() > terms_.keys_max) {
    first_left_out_ = std::move(window_.extract(std::prev(window_.end())).value());
    window_bytes_ -= window_bytes_of(*first_left_out_);
  }
}

void Scan::claim_window(size_t bytes) {
  shared_bytes_ += bytes - std::exchange(window_bytes_max_, bytes);
}

}  // namespace saekin::server::couchbase
