// A term is a value of an indexed field, normalised: what follows the prefix in a lookup.

#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "storage/operations.h"
#include "storage/rules/schema.h"

namespace saekin::storage {

// Distinct, and in byte order.
using TermList = absl::InlinedVector<std::string_view, 4>;

// All of one record's terms. They are stored as its annex, so that its entries can be found again
// without parsing under a lock. Each is a byte for the index, a byte for the length, and the text.
class Terms {
 public:
  explicit Terms(std::string annex = {}) : annex_(std::move(annex)) {}

  std::string_view annex() const { return annex_; }
  TermList of(size_t index) const;
  // In byte order within an index.
  void add(size_t index, std::string_view term);

 private:
  std::string annex_;
};

// The terms in a value, or why it cannot be a record.
struct Extraction {
  Terms terms{};
  const Cause* cause = nullptr;
  std::optional<size_t> index_at_fault{};
};

Extraction extract_terms(std::string_view text, std::span<const IndexSchema> indexes);

}  // namespace saekin::storage
