#include "cli/loading/stages.h"

#include <cstdint>
#include <set>

namespace saekin::cli {
namespace {

using Kinds = std::set<const storage::RecordSchema*>;

void add_kinds_referred_to(const storage::RecordSchema& record, const storage::Schema& schema,
                           Kinds& reached) {
  for (const storage::IndexSchema& index : record.indexes) {
    const storage::RecordSchema* const target =
        index.target ? schema.record_named(*index.target) : nullptr;
    if (target != nullptr && reached.insert(target).second) {
      add_kinds_referred_to(*target, schema, reached);
    }
  }
}

}  // namespace

// A kind's stage is the number of kinds that it reaches by references, counting itself. It reaches
// more than any kind that it refers to, unless the two are in one cycle.
Stages::Stages(const ServerRules& rules) : rules_(rules) {
  const storage::Schema& schema = rules.table().schema();
  for (const storage::RecordSchema& record : schema.records) {
    Kinds reached;
    add_kinds_referred_to(record, schema, reached);
    const bool is_in_cycle = !reached.insert(&record).second;
    places_[&record] = {reached.size(), is_in_cycle};
  }
}

size_t Stages::stage_of(const storage::Key& key) const {
  if (const storage::RecordSchema* const record = rules_.record_of(key)) {
    return places_.at(record).stage;
  }
  // The server accepts a write to a unique lookup once the record that it names has that value.
  return key.kind == storage::KeyKind::child || key.is_lookup() ? SIZE_MAX : 0;
}

bool Stages::is_in_cycle(const storage::Key& key) const {
  const storage::RecordSchema* const record = rules_.record_of(key);
  return record != nullptr && places_.at(record).is_in_cycle;
}

}  // namespace saekin::cli
