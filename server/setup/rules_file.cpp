#include "server/setup/rules_file.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "server/setup/index_rules.h"
#include "server/setup/key_claims.h"
#include "server/setup/text_file.h"
#include "server/setup/values.h"

namespace saekin::server {
namespace {

using storage::Schema;

// The claims on the keys of each collection. The default one has the empty name.
class ClaimsByCollection {
 public:
  KeyClaims& in(const std::string& collection) {
    return claims_.try_emplace(collection, collection).first->second;
  }

 private:
  std::map<std::string, KeyClaims> claims_;
};

std::string collection_of(const Section& section) {
  const TomlText* const name = section.find_text("collection");
  if (name == nullptr || name->get() == "_default._default") {
    return "";
  }
  if (!storage::CollectionName::parse(name->get())) {
    fail_at(name->source(), collection_name_form);
  }
  return name->get();
}

size_t quota_of(const Section& section) {
  const TomlText* const quota = section.find<std::string>("quota", R"(a size, such as "100m")");
  try {
    return quota != nullptr ? parse_quota(quota->get()) : 0;
  } catch (const std::invalid_argument& error) {
    fail_at(quota->source(), error.what());
  }
}

storage::SequenceSchema read_sequence(const toml::table& table, ClaimsByCollection& claims) {
  const Section section(table, "[[sequence]]", {"key", "start", "collection"});
  const std::string collection = collection_of(section);
  storage::SequenceSchema sequence{.key = claims.in(collection).add_key(section.text("key")),
                                   .collection = collection};
  if (const auto* const start = section.find<int64_t>("start", "a whole number")) {
    if (start->get() < 0) {
      fail_at(start->source(), "start cannot be negative");
    }
    sequence.start = static_cast<uint64_t>(start->get());
  }
  return sequence;
}

storage::RecordSchema read_record(const Section& section, ClaimsByCollection& all_claims) {
  storage::RecordSchema record{.prefix = "",
                               .has_digit_ids = section.chooses("id", "digits", "text"),
                               .collection = collection_of(section),
                               .quota_bytes = quota_of(section)};
  KeyClaims& claims = all_claims.in(record.collection);
  const TomlText* const prefix =
      record.collection.empty() ? &section.text("prefix") : section.find_text("prefix");
  if (prefix != nullptr && !prefix->get().empty()) {
    record.prefix = claims.add_prefix(*prefix);
  } else if (record.has_digit_ids || !record.collection.empty()) {
    claims.add_bare_ids(record.has_digit_ids,
                        (prefix != nullptr ? prefix->source() : section.source()));
  } else {
    fail_at(prefix->source(),
            R"(a prefix takes 1 to 64 bytes; an empty one needs id = "digits", or a collection)");
  }
  if (const TomlText* const children = section.find_text("children")) {
    record.children = claims.add_prefix(*children);
  }
  if (const TomlText* const name = section.find_text("name");
      name && name->get() != record.prefix) {
    record.own_name = name->get();
    if (record.own_name.empty() || record.own_name.size() > storage::prefix_bytes_max ||
        has_blank_or_control(record.own_name)) {
      fail_at(name->source(), "a name takes 1 to 64 bytes, with no blank or control character");
    }
    claims.add_name(record.own_name, name->source());
  }
  if (!record.collection.empty()) {  // A reference names its target among all the collections.
    all_claims.in("").add_name(record.name(), section.source());
  }
  return record;
}

// A reference can name a later record, so all the records are read before any of their indexes.
void read_records(const Section& top, Schema& rules, ClaimsByCollection& claims) {
  std::vector<Section> sections;
  for (const toml::table* const table : top.elements<toml::table>("record", "written [[record]]")) {
    sections.push_back({*table,
                        "[[record]]",
                        {"prefix", "collection", "name", "id", "children", "quota", "index",
                         "reference", "view", "total"}});
    rules.records.push_back(read_record(sections.back(), claims));
  }
  for (size_t number = 0; number < sections.size(); ++number) {
    read_indexes(sections[number], number, rules, claims.in(rules.records[number].collection));
  }
}

// An element of `keep` is a prefix, or a table that gives it a quota.
void read_kept_prefixes(const Section& top, Schema& rules, KeyClaims& claims) {
  constexpr std::string_view form = R"(a list, such as ["a::", {prefix = "b::", quota = "100m"}])";
  const toml::array* const list = top.find<toml::array>("keep", form);
  for (size_t index = 0; list != nullptr && index < list->size(); ++index) {
    const toml::node& element = (*list)[index];
    if (const TomlText* const prefix = element.as_string()) {
      rules.keep.push_back(claims.add_prefix(*prefix));
    } else if (const toml::table* const table = element.as_table()) {
      const Section section(*table, "an element of keep", {"prefix", "quota"});
      rules.keep.push_back(claims.add_prefix(section.text("prefix")));
      if (const size_t quota_bytes = quota_of(section); quota_bytes != 0) {
        rules.keep_quotas[rules.keep.back()] = quota_bytes;
      }
    } else {
      fail_at(element.source(), fmt::format("keep must be {}", form));
    }
  }
}

std::string counted(size_t count, std::string_view noun, std::string_view plural_ending = "s") {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural_ending);
}

size_t count_indexes(const Schema& rules, auto has_role) {
  size_t count = 0;
  for (const storage::RecordSchema& record : rules.records) {
    for (const storage::IndexSchema& index : record.indexes) {
      count += (index.*has_role)() ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

Schema read_rules_file(const std::string& path) {
  return parse_rules(read_file(path), path);
}

Schema parse_rules(std::string_view contents, const std::string& name) {
  const toml::table file = parse_toml(text_in(contents, name), name);
  const Section top(file, "the top of the file", {"keep", "batches", "sequence", "record"});
  ClaimsByCollection claims;
  Schema rules;
  read_kept_prefixes(top, rules, claims.in(""));
  if (const TomlText* const prefix = top.find_text("batches")) {
    rules.batches = claims.in("").add_prefix(*prefix);
  }
  for (const auto* table : top.elements<toml::table>("sequence", "written [[sequence]]")) {
    rules.sequences.push_back(read_sequence(*table, claims));
  }
  read_records(top, rules, claims);
  if (rules.empty()) {
    throw std::runtime_error(name + " declares no rule");
  }
  return rules;
}

std::string summarise(const Schema& rules) {
  using storage::IndexSchema;
  std::vector parts{counted(rules.sequences.size(), "sequence"),
                    counted(rules.records.size(), "record"),
                    counted(count_indexes(rules, &IndexSchema::is_plain_index), "index", "es"),
                    counted(rules.keep.size(), "kept prefix", "es")};
  for (const auto& [count, noun] :
       {std::pair{count_indexes(rules, &IndexSchema::reference), "reference"},
        {count_indexes(rules, &IndexSchema::view), "view"},
        {count_indexes(rules, &IndexSchema::total), "total"}}) {
    if (count != 0) {
      parts.push_back(counted(count, noun));
    }
  }
  if (!rules.batches.empty()) {
    parts.emplace_back("batches");
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace saekin::server
