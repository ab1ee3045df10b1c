#include "storage/schema/transition.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "storage/base/unicode.h"

namespace saekin::storage {
namespace {

const RecordSchema* counterpart_in(const Schema& schema, const RecordSchema& record) {
  const auto found = std::ranges::find_if(
      schema.records, [&](const RecordSchema& each) { return each.has_keys_of(record); });
  return found != schema.records.end() ? &*found : nullptr;
}

bool can_expire(const Schema& schema, const RecordSchema& record) {
  const auto refers_to_it = [&](const IndexSchema& index) {
    return index.is_in_effect() && index.reference() != nullptr && index.target == record.name();
  };
  const auto is_total = [](const IndexSchema& index) {
    return index.is_in_effect() && index.total() != nullptr;
  };
  return std::ranges::none_of(record.indexes, is_total) &&
         std::ranges::none_of(schema.records, [&](const RecordSchema& each) {
           return std::ranges::any_of(each.indexes, refers_to_it);
         });
}

// The target's kind of record may be gone from the next schema, so the index forgets it.
void set_state(IndexState state, IndexSchema& index) {
  index.state = state;
  if (!index.takes_entries()) {
    index.target.reset();
  }
}

bool is_same_index(const IndexSchema& present, IndexSchema wanted) {
  wanted.state = present.is_in_effect() ? present.state : IndexState::active;
  wanted.literal_star = present.literal_star;
  wanted.needs_expiries = present.needs_expiries;
  return present == wanted;
}

// A list that has no room for expiries must be built again if its records will be able to expire.
std::vector<IndexSchema> arrange(std::vector<IndexSchema> positions,
                                 const std::vector<IndexSchema>& wanted, bool gains_expiries,
                                 IndexState state_of_new) {
  std::vector<IndexSchema> missing = wanted;
  for (IndexSchema& present : positions) {
    const auto same = std::ranges::find_if(
        missing, [&](const IndexSchema& each) { return is_same_index(present, each); });
    const bool lacks_expiries = gains_expiries && !present.unique && !present.needs_expiries;
    if (same != missing.end() && !lacks_expiries) {
      missing.erase(same);
    } else if (present.state != IndexState::vacant) {
      set_state(IndexState::retiring, present);
    }
  }
  for (IndexSchema& index : missing) {
    index.state = state_of_new;
    index.needs_expiries = gains_expiries;
    const auto vacant = std::ranges::find(positions, IndexState::vacant, &IndexSchema::state);
    (vacant != positions.end() ? *vacant : positions.emplace_back()) = std::move(index);
  }
  return positions;
}

// The same kind of record may have another name in each schema.
std::string name_of_target_in(const Schema& current, const RecordSchema& target) {
  const RecordSchema* const present = counterpart_in(current, target);
  if (present == nullptr) {
    throw std::runtime_error("a stored kind of record would refer to the new kind " +
                             quote(target.name()) + ". Add that kind in a change of its own first");
  }
  return present->name();
}

}  // namespace

Schema arrange_like(const Schema& current, Schema wanted, IndexState state_of_new) {
  const Schema as_given = wanted;
  for (RecordSchema& record : wanted.records) {
    if (const RecordSchema* const present = counterpart_in(current, record)) {
      const bool gains_expiries = !can_expire(current, *present) && can_expire(as_given, record);
      record.indexes = arrange(present->indexes, record.indexes, gains_expiries, state_of_new);
    }
  }
  return wanted;
}

Schema with_proposed_indexes(Schema current, const Schema& arranged) {
  for (RecordSchema& record : current.records) {
    const RecordSchema* const next = counterpart_in(arranged, record);
    for (size_t position = 0; next != nullptr && position < next->indexes.size(); ++position) {
      IndexSchema index = next->indexes[position];
      if (index.state != IndexState::proposed) {
        continue;
      }
      if (index.target) {
        index.target = name_of_target_in(current, *arranged.record_named(*index.target));
      }
      record.indexes.resize(std::max(record.indexes.size(), position + 1));
      record.indexes[position] = std::move(index);
    }
  }
  return current;
}

Schema with_state(Schema schema, IndexState from, IndexState to) {
  for (RecordSchema& record : schema.records) {
    for (IndexSchema& index : record.indexes) {
      if (index.state == from) {
        set_state(to, index);
      }
    }
  }
  return schema;
}

bool has_state(const Schema& schema, IndexState state) {
  return std::ranges::any_of(schema.records, [&](const RecordSchema& record) {
    return std::ranges::count(record.indexes, state, &IndexSchema::state) != 0;
  });
}

}  // namespace saekin::storage
