#include "storage/schema/staging.h"

#include "storage/base/causes.h"
#include "storage/base/xattrs.h"
#include "storage/json/body.h"

namespace saekin::storage {
namespace {

StagedChange change_in(const json::Body& staged) {
  const std::optional<std::string> type = staged.string_at("op.type");
  if (type == "remove") {
    return StagedChange::remove;
  }
  if (type == "insert") {
    return StagedChange::insert;
  }
  return type == "replace" || staged.has("op.stgd") ? StagedChange::replace : StagedChange::none;
}

bool has_lifetime(const json::Body& staged) {
  const std::string expiry = staged.answer({json::Query::Kind::get, "aux.docexpiry"}).text;
  return !expiry.empty() && expiry != "0";
}

void add_keys_of_staged_body(const json::Body& staged, const Rule& rule, Extraction& extraction) {
  const std::vector<IndexSchema>& indexes = rule.record->indexes;
  const std::string value = staged.answer({json::Query::Kind::get, "op.stgd"}).text;
  const Extraction body = extract_index_keys(value, indexes);
  const bool gets_forbidden_expiry = rule.forbids_expiry && has_lifetime(staged);
  if (body.cause != nullptr || gets_forbidden_expiry) {
    extraction.staging_cause = body.cause != nullptr ? body.cause : &causes::record_expiry;
    extraction.index_at_fault = body.index_at_fault;
    return;
  }
  if (body.proposed_cause != nullptr) {
    extraction.proposed_cause = body.proposed_cause;
    extraction.proposed_index = body.proposed_index;
  }
  for (size_t index = 0; index < indexes.size(); ++index) {
    if (indexes[index].unique || indexes[index].reference() != nullptr) {
      for (const std::string_view key : EncodedKeys{body.encoded_keys, value}.of_index(index)) {
        append_index_key({staged_index_offset + index, key}, extraction.encoded_keys);
      }
    }
  }
}

}  // namespace

std::string_view staging_note_in(std::string_view index_keys) {
  return EncodedKeys{index_keys}.from_first(kind_of_staged_change).bytes;
}

StagedChange staged_change_in(std::string_view note) {
  return note.empty() ? StagedChange::none
                      : static_cast<StagedChange>(EncodedKeys{note}.take_first().text.front());
}

[[gnu::noinline]] std::string staged_keys_in(std::string_view note) {
  std::string keys;
  for (EncodedKeys rest{note}; !rest.empty();) {
    if (const IndexKey key = rest.take_first(); key.index != kind_of_staged_change) {
      append_index_key({key.index - staged_index_offset, key.text}, keys);
    }
  }
  return keys;
}

[[gnu::noinline]] void add_staging_note(std::string_view xattrs, const Rule& rule,
                                        Extraction& extraction) {
  const json::Body staged{std::string(find_xattr(xattrs, staging_xattr).value_or(""))};
  const StagedChange change = change_in(staged);
  if (change == StagedChange::none) {
    return;
  }
  append_index_key({kind_of_staged_change, std::string(1, static_cast<char>(change))},
                   extraction.encoded_keys);
  if (rule.kind == KeyKind::record && change != StagedChange::remove) {
    add_keys_of_staged_body(staged, rule, extraction);
  }
}

bool stages_lifetime(std::string_view xattrs) {
  return has_lifetime(json::Body(std::string(find_xattr(xattrs, staging_xattr).value_or(""))));
}

std::optional<AttemptAddress> attempt_address_in(std::string_view xattrs) {
  const json::Body staged{std::string(find_xattr(xattrs, staging_xattr).value_or(""))};
  const std::optional<std::string> key = staged.string_at("atr.id");
  const std::optional<std::string> attempt_id = staged.string_at("id.atmpt");
  if (!key || key->empty() || key->size() > key_bytes_max || !attempt_id) {
    return std::nullopt;
  }
  const auto name_at = [&](std::string_view path) {
    const std::string name = staged.string_at(path).value_or("");
    return name.empty() ? std::string(default_name) : name;
  };
  return AttemptAddress{{name_at("atr.scp"), name_at("atr.coll")}, *key, *attempt_id};
}

}  // namespace saekin::storage
