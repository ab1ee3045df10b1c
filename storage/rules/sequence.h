#pragma once

#include <cstdint>

#include "storage/rules/rule.h"
#include "storage/rules/schema.h"

namespace saekin::storage {

// A counter that never issues a value twice. Its item holds the last one issued.
class Sequence final : public Rule {
 public:
  Sequence(ItemSpace& space, RuleTally& tally, const SequenceSchema& schema)
      : Rule(space, tally), start_(schema.start) {}

  Fetched fetch(const Key& key, const Fetch& request) override;
  Result write(const Key& key, const Write& request) override;
  Result count(const Key& key, const Count& request) override;
  Result remove(const Key& key, std::optional<uint64_t> cas) override;

 private:
  const uint64_t start_;
};

}  // namespace saekin::storage
