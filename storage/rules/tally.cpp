#include "storage/rules/tally.h"

#include "storage/operations.h"

namespace saekin::storage {

std::string Refusal::explain() const {
  return "rule \"" + rule->name + "\": " + std::string(cause->words);
}

}  // namespace saekin::storage
