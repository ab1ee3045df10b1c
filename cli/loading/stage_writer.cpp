#include "cli/loading/stage_writer.h"

#include <utility>

#include "cli/loading/pipeline.h"

namespace saekin::cli {

StageWriter::StageWriter(Documents& documents, const ServerRules& rules, LoadPlan& plan,
                         bool is_self_contained)
    : documents_(documents), rules_(rules), plan_(plan), is_self_contained_(is_self_contained) {}

void StageWriter::write(Spool items, Opcode opcode) {
  for (int round = 0; round < rounds_max && items.size() != 0; ++round) {
    const uint64_t size_before = items.size();
    items = write_round(items, opcode, OnConflict::try_again);
    // An `add` would never replace an empty record that an interrupted load has left.
    if (is_self_contained_ && round == 0 && opcode == Opcode::set) {
      write_cycles(items);
    } else if (items.size() == size_before) {
      break;
    }
  }
  write_round(items, opcode, OnConflict::refuse);
}

Spool StageWriter::write_round(Spool& items, Opcode opcode, OnConflict on_conflict) {
  Spool conflicts;
  Pipeline pipeline(documents_, opcode, [&](const Item& item, const Frame& reply) {
    progress_.update(plan_.tally.stored + plan_.tally.existing, plan_.size());
    if (tally_success(item, reply)) {
      return;
    }
    if (on_conflict == OnConflict::try_again && may_be_conflict(reply)) {
      conflicts.add(item);
    } else {
      plan_.tally.refuse(item, explain(reply));
    }
  });
  items.for_each([&](Item& item) { pipeline.write(std::move(item)); });
  pipeline.finish();
  return conflicts;
}

bool StageWriter::tally_success(const Item& item, const Frame& reply) {
  if (reply.status == Status::success) {
    ++plan_.tally.stored;
    return true;
  }
  // A sequence refuses a write only if it is past that value already.
  const bool is_sequence_ahead =
      may_be_conflict(reply) &&
      rules_.route(item.collection, item.key).kind == storage::KeyKind::sequence;
  if (is_sequence_ahead || says_key_exists(reply)) {
    ++plan_.tally.existing;
    return true;
  }
  return false;
}

// Two records that refer to each other cannot be written one after the other. Each missing record
// is therefore created empty first, and then gets its value. The other items stay in `items`.
void StageWriter::write_cycles(Spool& items) {
  Spool created;
  Spool others;
  constexpr std::string_view empty_record = "{}";
  const std::string no_flags_or_expiry(2 * sizeof(uint32_t), '\0');
  items.for_each([&](Item& item) {
    const Frame request{.opcode = Opcode::add,
                        .extras = no_flags_or_expiry,
                        .key = item.key,
                        .value = empty_record};
    const bool is_created = plan_.stages().is_in_cycle(rules_.route(item.collection, item.key)) &&
                            documents_.call(item.collection, request).status == Status::success;
    (is_created ? created : others).add(item);
  });
  const uint64_t refused_before = plan_.tally.refused;
  write_round(created, Opcode::set, OnConflict::refuse);
  if (plan_.tally.refused != refused_before) {
    tell("those refused records are stored as {}, because others may refer to them");
  }
  items = std::move(others);
}

}  // namespace saekin::cli
