#include "storage/schema/catalog.h"

#include <nlohmann/json.hpp>

#include "storage/schema/collections.h"

namespace saekin::storage {
namespace {

using Json = nlohmann::json;

// A member with its default value is left out. A catalog that uses no feature of a later release
// then has no member that an earlier release does not know.
template <typename Value>
void set_unless_default(Json& object, const char* name, const Value& value) {
  if (value != Value()) {
    object[name] = value;
  }
}

void add_role_to_json(const IndexSchema& index, Json& object) {
  if (const ReferenceSchema* const reference = index.reference()) {
    object["reference"] = {{"cascades", reference->cascades}};
  } else if (const ViewSchema* const view = index.view()) {
    object["view"] = {{"order", view->order}, {"numbers", view->orders_numbers}};
  } else if (const TotalSchema* const total = index.total()) {
    object["total"] = {{"sum", total->sum}, {"ranking", total->ranking}};
  }
}

Json index_to_json(const IndexSchema& index) {
  Json object{{"lookup", index.lookup}, {"field", index.field}};
  set_unless_default(object, "unique", index.unique);
  set_unless_default(object, "ignore_case", index.ignore_case);
  set_unless_default(object, "follow", index.follow);
  set_unless_default(object, "literal_star", index.literal_star);
  set_unless_default(object, "trim", index.trim);
  set_unless_default(object, "digits_only", index.digits_only);
  set_unless_default(object, "fields", index.parts);
  for (const Condition& condition : index.where) {
    object["where"].push_back({{"field", condition.field}, {"values", condition.values}});
  }
  if (index.target) {
    object["target"] = *index.target;
  }
  add_role_to_json(index, object);
  return object;
}

Json schema_to_json(const Schema& schema) {
  Json catalog = Json::object();
  set_unless_default(catalog, "keep", schema.keep);
  set_unless_default(catalog, "batches", schema.batches);
  set_unless_default(catalog, "keep_quotas", schema.keep_quotas);
  if (schema.applied_over) {
    catalog["applied_over"] = *schema.applied_over;
  }
  for (const SequenceSchema& sequence : schema.sequences) {
    Json object{{"key", sequence.key}};
    set_unless_default(object, "collection", sequence.collection);
    if (sequence.start != SequenceSchema().start) {
      object["start"] = sequence.start;
    }
    catalog["sequences"].push_back(std::move(object));
  }
  for (const RecordSchema& record : schema.records) {
    Json object{{"prefix", record.prefix}};
    set_unless_default(object, "children", record.children);
    set_unless_default(object, "name", record.own_name);
    set_unless_default(object, "digit_ids", record.has_digit_ids);
    set_unless_default(object, "collection", record.collection);
    set_unless_default(object, "quota", record.quota_bytes);
    for (const IndexSchema& index : record.indexes) {
      if (index.is_in_effect()) {
        object["indexes"].push_back(index_to_json(index));
      }
    }
    catalog["records"].push_back(std::move(object));
  }
  return catalog;
}

void read_role_from_json(const Json& object, IndexSchema& index) {
  if (object.contains("reference")) {
    index.role = ReferenceSchema{object.at("reference").at("cascades")};
  } else if (object.contains("view")) {
    index.role = ViewSchema{object.at("view").at("order"), object.at("view").at("numbers")};
  } else if (object.contains("total")) {
    index.role = TotalSchema{object.at("total").at("sum"), object.at("total").at("ranking")};
  }
}

IndexSchema index_from_json(const Json& object) {
  IndexSchema index{.lookup = object.at("lookup"),
                    .field = object.at("field"),
                    .unique = object.value("unique", false),
                    .ignore_case = object.value("ignore_case", false),
                    .follow = object.value("follow", ""),
                    .literal_star = object.value("literal_star", false),
                    .trim = object.value("trim", false),
                    .digits_only = object.value("digits_only", false),
                    .parts = object.value("fields", std::vector<Field>())};
  for (const Json& condition : object.value("where", Json::array())) {
    index.where.push_back({condition.at("field"), condition.at("values")});
  }
  if (object.contains("target")) {
    index.target = object.at("target").get<std::string>();
  }
  read_role_from_json(object, index);
  return index;
}

Schema schema_from_json(const Json& catalog) {
  Schema schema{.keep = catalog.value("keep", std::vector<std::string>()),
                .batches = catalog.value("batches", ""),
                .keep_quotas = catalog.value("keep_quotas", std::map<std::string, size_t>())};
  if (catalog.contains("applied_over")) {
    schema.applied_over = catalog.at("applied_over").get<uint64_t>();
  }
  for (const Json& sequence : catalog.value("sequences", Json::array())) {
    schema.sequences.push_back({.key = sequence.at("key"),
                                .start = sequence.value("start", SequenceSchema().start),
                                .collection = sequence.value("collection", "")});
  }
  for (const Json& object : catalog.value("records", Json::array())) {
    RecordSchema record{.prefix = object.at("prefix"),
                        .children = object.value("children", ""),
                        .own_name = object.value("name", ""),
                        .has_digit_ids = object.value("digit_ids", false),
                        .collection = object.value("collection", ""),
                        .quota_bytes = object.value("quota", size_t{0})};
    for (const Json& index : object.value("indexes", Json::array())) {
      record.indexes.push_back(index_from_json(index));
    }
    schema.records.push_back(std::move(record));
  }
  return schema;
}

bool has_its_targets(const Schema& schema) {
  const auto has_target = [&](const IndexSchema& index) {
    const bool names_id =
        !index.is_plain_index() && index.lookup.find(id_placeholder) != std::string::npos;
    return index.target ? schema.record_named(*index.target) != nullptr
                        : index.reference() == nullptr && !names_id;
  };
  return std::ranges::all_of(schema.records, [&](const RecordSchema& record) {
    return record.indexes.size() <= indexes_per_record_max &&
           std::ranges::all_of(record.indexes, has_target);
  });
}

bool has_valid_collections(const Schema& schema) {
  const auto is_valid = [](const auto& rule) {
    return rule.collection.empty() || CollectionName::parse(rule.collection).has_value();
  };
  return std::ranges::all_of(schema.sequences, is_valid) &&
         std::ranges::all_of(schema.records, is_valid);
}

}  // namespace

uint64_t digest_of_catalog(const Schema& schema) {
  return hash_key(encode_catalog(schema), 0);
}

std::string encode_catalog(const Schema& schema) {
  return schema_to_json(schema).dump();
}

std::optional<Schema> decode_catalog(std::string_view text) {
  constexpr int catalog_depth_max = 16;
  bool is_too_deep = false;
  const auto limit_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    is_too_deep |= depth > catalog_depth_max;
    return !is_too_deep;
  };
  try {
    const Json catalog = Json::parse(text, limit_depth);
    Schema schema = schema_from_json(catalog);
    // If encoding the result gives something else, the text had a member that was not understood.
    if (!is_too_deep && schema_to_json(schema) == catalog && has_its_targets(schema) &&
        has_valid_collections(schema)) {
      return schema;
    }
  } catch (const Json::exception&) {
    // The text is not JSON, or a member is missing or has the wrong type.
  }
  return std::nullopt;
}

}  // namespace saekin::storage
