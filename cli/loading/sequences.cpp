#include "cli/loading/sequences.h"

#include <algorithm>
#include <functional>

#include "cli/local/failure.h"
#include "storage/base/numbers.h"

namespace saekin::cli {
namespace {

using storage::RecordSchema;
using storage::SequenceSchema;

std::string last_word_of(std::string name) {
  constexpr std::string_view separators = ":/._-";
  name.erase(name.find_last_not_of(separators) + 1);
  return name.substr(name.find_last_of(separators) + 1);
}

// Returns the only sequence that fits. If several fit, it must be the only one in the collection.
const SequenceSchema* only_sequence(const storage::Schema& schema, const std::string& collection,
                                    const std::function<bool(const SequenceSchema&)>& fits) {
  std::vector<const SequenceSchema*> found;
  for (const SequenceSchema& sequence : schema.sequences) {
    if (fits(sequence)) {
      found.push_back(&sequence);
    }
  }
  if (found.size() > 1) {
    std::erase_if(found,
                  [&](const SequenceSchema* each) { return each->collection != collection; });
  }
  return found.size() == 1 ? found.front() : nullptr;
}

const SequenceSchema* obvious_sequence(const storage::Schema& schema, const RecordSchema& record) {
  const auto has_its_name = [&](const SequenceSchema& sequence) {
    const std::string word = last_word_of(sequence.key);
    return word == last_word_of(record.name()) || word == last_word_of(record.prefix);
  };
  if (const SequenceSchema* const named = only_sequence(schema, record.collection, has_its_name)) {
    return named;
  }
  const bool is_only_pair = schema.records.size() == 1 && schema.sequences.size() == 1;
  return is_only_pair ? &schema.sequences.front() : nullptr;
}

const SequenceSchema* chosen_sequence(const storage::Schema& schema, const RecordSchema& record,
                                      const std::string& key) {
  const SequenceSchema* const sequence = only_sequence(
      schema, record.collection, [&](const SequenceSchema& each) { return each.key == key; });
  if (sequence == nullptr) {
    throw Failure(ExitCode::mistake, "the server's rules have no sequence " + key);
  }
  return sequence;
}

}  // namespace

std::optional<uint64_t> SequencePlan::number_of(const storage::Key& key) const {
  if (rules_.record_of(key) == nullptr) {
    return std::nullopt;
  }
  const std::string_view id = rules_.table().parts_of(key).id;
  return storage::is_digit_id(id) ? storage::number_in<uint64_t>(id) : std::nullopt;
}

void SequencePlan::note(const storage::Key& key) {
  if (const std::optional<uint64_t> number = number_of(key)) {
    uint64_t& highest = highest_ids_[rules_.record_of(key)];
    highest = std::max(highest, *number);
  }
}

bool SequencePlan::would_leap_for(const storage::Key& key) const {
  const uint64_t number = number_of(key).value_or(0);
  const auto highest = highest_ids_.find(rules_.record_of(key));
  return number != 0 && (highest == highest_ids_.end() || number - 1 > highest->second);
}

SequencePlan::Raises SequencePlan::raises(const std::string& chosen) const {
  if (!chosen.empty() && highest_ids_.empty()) {
    throw Failure(ExitCode::mistake, "--sequence needs records whose ids are numbers");
  }
  const storage::Schema& schema = rules_.table().schema();
  Raises raises;
  for (const auto& [record, highest] : highest_ids_) {
    const SequenceSchema* const sequence = chosen.empty()
                                               ? obvious_sequence(schema, *record)
                                               : chosen_sequence(schema, *record, chosen);
    if (sequence != nullptr && highest > INT64_MAX) {
      throw Failure(ExitCode::mistake, "the id " + std::to_string(highest) + " would use up " +
                                           sequence->key + "; remove it, or give --no-sequence");
    }
    if (sequence != nullptr) {
      raises.items.push_back({sequence->collection, sequence->key, std::to_string(highest)});
    } else if (!schema.sequences.empty()) {
      raises.unmatched_records.push_back(record->name());
    }
  }
  return raises;
}

}  // namespace saekin::cli
