#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "storage/table/item.h"

namespace saekin::storage {

class Shard;

// Lets one thread read a long value where it is stored, after it has unlocked the shard.
//
// A loan pins no memory. Before the shard changes, moves or frees the value, it recalls the loan,
// which copies the value. The borrower then reads that copy. A recall waits only while end() is
// running its reader, so a reader must be quick and must take no lock.
class ValueLoan {
 public:
  using Reader = absl::FunctionRef<void(std::span<const std::string_view> parts)>;

  ValueLoan() = default;
  ~ValueLoan() { cancel(); }
  ValueLoan(const ValueLoan&) = delete;
  ValueLoan& operator=(const ValueLoan&) = delete;

  bool is_active() const { return shard_ != nullptr; }

  // The loan must not be active, the caller holds the shard's lock, and the item must be chained.
  void begin(Shard& shard, const Item& item);
  // Calls `read` with the value as it was at begin(). The loan must be active, and the caller must
  // hold no shard's lock. The same holds for cancel(), but that accepts an inactive loan.
  void end(Reader read);
  void cancel() noexcept;

  // The shard calls these two with its lock held.
  bool is_of(const Item& item) const { return item_ == &item; }
  void recall() noexcept;

 private:
  using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): a container would zero the bytes.

  void find_parts();

  Shard* shard_ = nullptr;
  const Item* item_ = nullptr;  // This is only compared.
  size_t value_bytes_ = 0;
  std::unique_ptr<Bytes> copy_;  // A recall cannot fail, so this is allocated in advance.

  std::mutex mutex_;              // This guards the members below, while the shard knows the loan.
  Piece* first_piece_ = nullptr;  // This is null once the value has been copied or read.
  bool was_recalled_ = false;
  std::vector<std::string_view> parts_;
};

}  // namespace saekin::storage
