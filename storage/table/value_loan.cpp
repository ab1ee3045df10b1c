#include "storage/table/value_loan.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "storage/table/shard.h"

namespace saekin::storage {

void ValueLoan::begin(Shard& shard, const Item& item) {
  assert(!is_active() && item.chained);
  value_bytes_ = item.value_bytes();
  copy_ = std::make_unique_for_overwrite<Bytes>(value_bytes_);
  parts_.reserve(value_bytes_ / Piece::capacity + 1);
  shard.add_loan(*this);
  shard_ = &shard;
  item_ = &item;
  first_piece_ = item.chain().first;
  was_recalled_ = false;
}

void ValueLoan::end(Reader read) {
  {
    const std::lock_guard lock(mutex_);
    if (was_recalled_) {
      parts_.assign({{copy_.get(), value_bytes_}});
    } else {
      find_parts();
    }
    read(parts_);
  }
  cancel();
}

void ValueLoan::cancel() noexcept {
  if (Shard* const shard = std::exchange(shard_, nullptr)) {
    const std::lock_guard lock(shard->mutex());
    shard->remove_loan(*this);
  }
  copy_.reset();
}

[[gnu::noinline]] void ValueLoan::recall() noexcept {
  const std::lock_guard lock(mutex_);
  if (first_piece_ == nullptr) {
    return;
  }
  find_parts();
  char* destination = copy_.get();
  for (const std::string_view part : parts_) {
    destination = std::copy_n(part.data(), part.size(), destination);
  }
  was_recalled_ = true;
}

// Each piece's address is in the piece before it, so the cache misses would not overlap. But most
// pieces directly follow each other, which lets this guess the next addresses.
void ValueLoan::find_parts() {
  constexpr size_t pieces_prefetched = 8;
  parts_.clear();
  size_t bytes_left = value_bytes_;
  for (Piece* piece = std::exchange(first_piece_, nullptr); bytes_left != 0; piece = piece->next) {
    const auto* const start = reinterpret_cast<const char*>(piece);
    for (size_t ahead = 1; ahead <= pieces_prefetched; ++ahead) {
      __builtin_prefetch(start + ahead * chunk_bytes_max);
    }
    parts_.emplace_back(piece->data(), std::min(piece->size(), bytes_left));
    bytes_left -= parts_.back().size();
  }
}

}  // namespace saekin::storage
