#include "storage/engine/pages.h"

#include <algorithm>
#include <limits>
#include <sstream>

#include "storage/json/writing.h"
#include "storage/schema/page_key.h"
#include "storage/schema/sort_keys.h"
#include "storage/table/item_layout.h"

namespace saekin::storage {
namespace {

using Slice = IndexReader::Slice;

// The next page's key and some punctuation follow a page's last entry.
constexpr size_t page_end_bytes_max = key_bytes_max + 16;

// Equal answers have the same CAS, which is never 0.
LockedItem answer_with(const Engine& engine, RuleNumber rule, std::string_view text) {
  LooseItem item =
      make_loose_item(engine.rules[rule].name, {.value = text}, hash_key(text, 0) | 1U);
  item->access.note_access(engine.clock.now());
  return LockedItem(std::move(item));
}

// Clients show a failed get as a miss, so a mistake is explained in a value.
LockedItem answer_mistake(const Engine& engine, RuleNumber rule, std::string_view mistake) {
  std::string text = R"({"error":)";
  json::append_string(text, mistake);
  return answer_with(engine, rule, text + '}');
}

std::string decimal_of(absl::int128 number) {
  if (const auto low = static_cast<int64_t>(number); low == number) {
    return std::to_string(low);
  }
  std::ostringstream text;
  text << number;
  return text.str();
}

size_t bytes_max_of(const Engine& engine, const PageQuery& query) {
  if (query.wants_records) {
    return engine.item_bytes_max;
  }
  const bool has_chosen_limit = engine.rules[query.rule].takes_options();
  return has_chosen_limit ? std::max(engine.item_bytes_max, page_bytes_max) : page_bytes_max;
}

std::string start_of_page(std::string_view field) {
  return "{\"" + std::string(field) + "\":[";
}

// `text` is the start of a page, and its entries.
LockedItem finish_page(const Engine& engine, const PageQuery& query, std::string& text,
                       std::string_view resume_after) {
  text += "],\"next\":";
  if (resume_after.empty()) {
    text += "null";
  } else {
    json::append_string(text, next_page_key(engine.rules, query, resume_after));
  }
  return answer_with(engine, query.rule, text += '}');
}

// Builds {"FIELD":[...],"next":...}. `append_entry(index, text)` may leave an entry out.
LockedItem make_page(const Engine& engine, const PageQuery& query, const Slice& slice,
                     std::string_view field, auto append_entry) {
  const size_t bytes_max = bytes_max_of(engine, query);
  std::string text = start_of_page(field);
  const size_t entries_start = text.size();
  std::string_view resume_after = slice.resume_after;
  for (size_t index = 0; index < slice.members.size(); ++index) {
    const size_t entry_start = text.size();
    append_entry(index, text);
    if (entry_start != entries_start && text.size() + page_end_bytes_max > bytes_max) {
      text.resize(entry_start);
      resume_after = slice.members[index - 1];
      break;
    }
    if (text.size() != entry_start) {
      text += ',';
    }
  }
  text.resize(std::max(entries_start, text.size() - 1));  // This drops the last comma.
  return finish_page(engine, query, text, resume_after);
}

// Nearly every slice fits in a page, so this first tries to append all of it at once.
[[gnu::flatten]] LockedItem read_page_of_index(const IndexReader& reader, const PageQuery& query) {
  const Engine& engine = reader.engine();
  const Slice ids = query.list.size() <= list_key_bytes_max ? reader.slice(query) : Slice();
  std::string whole = start_of_page("ids");
  json::append_strings(whole, ids.members);
  if (whole.size() + page_end_bytes_max <= bytes_max_of(engine, query)) {
    return finish_page(engine, query, whole, ids.resume_after);
  }
  return make_page(engine, query, ids, "ids", [&](size_t index, std::string& text) {
    json::append_string(text, ids.members[index]);
  });
}

LockedItem read_page_of_children(const IndexReader& reader, const PageQuery& query) {
  const Rule& rule = reader.engine().rules[query.rule];
  const std::string name = rule.record->prefix + query.list;
  const Key key = reader.engine().rules.route_beside(query.rule, name);
  Slice suffixes;
  if (key.kind != KeyKind::record || key.rule != rule.record_rule) {
    return {};
  }
  if (const LockedItem record = reader.record(key)) {
    suffixes = reader.slice(query);
  } else {
    return {};
  }
  const std::string prefix = child_prefix_of(rule, query.list);
  return make_page(reader.engine(), query, suffixes, "keys", [&](size_t index, std::string& text) {
    json::append_string(text, std::string(prefix).append(suffixes.members[index]));
  });
}

bool is_listed_as(const Item& record, const Rule& view, const ViewKey& wanted) {
  std::string encoded(record.index_keys_bytes(), '\0');
  record.copy_index_keys(encoded.data());
  return std::ranges::any_of(EncodedKeys{encoded}.of_index(view.index_number()),
                             [&](std::string_view key) { return ViewKey::decode(key) == wanted; });
}

void append_record(std::string_view id, const Item& record, UnixTime now, std::string& text) {
  text += R"({"id":)";
  json::append_string(text, id);
  text.append(R"(,"cas":")").append(std::to_string(record.shown_cas(now))).append(R"(","value":)");
  text.resize(text.size() + record.value_bytes());
  record.copy_value(&text[text.size() - record.value_bytes()]);
  text += '}';
}

// A shard cannot be locked after an index, so the records are read after the list. One that has
// left its place in the meantime is left out.
LockedItem read_page_of_records(const IndexReader& reader, const PageQuery& query) {
  const Engine& engine = reader.engine();
  const Rule& rule = engine.rules[query.rule];
  const Slice slice = reader.slice(query);
  const auto member_at = [&](size_t index) {
    return split_member(slice.members[index], *rule.index->view(), *rule.record);
  };

  std::vector<std::string> names(slice.members.size(), rule.record->prefix);
  std::vector<Key> keys(names.size());
  for (size_t index = 0; index < names.size(); ++index) {
    keys[index] = engine.rules.record_key(query.rule, names[index].append(member_at(index).id));
    if (!reader.may_read(keys[index])) {
      return LockedItem(causes::record_denied);
    }
  }
  return make_page(engine, query, slice, "records", [&](size_t index, std::string& text) {
    if (index % ShardSet::prefetch_batch_size == 0) {
      const size_t count = std::min(ShardSet::prefetch_batch_size, keys.size() - index);
      engine.shards.prefetch(std::span(keys).subspan(index, count));
    }
    const ViewMember member = member_at(index);
    const LockedItem record = reader.record(keys[index]);
    if (record && is_listed_as(*record, rule, {query.list, member.order})) {
      append_record(member.id, *record, engine.clock.now(), text);
    }
  });
}

LockedItem read_page_of_view(const IndexReader& reader, const PageQuery& query) {
  const Rule& rule = reader.engine().rules[query.rule];
  const Slice slice = reader.slice(query);
  return make_page(reader.engine(), query, slice, "ids", [&](size_t index, std::string& text) {
    json::append_string(text,
                        split_member(slice.members[index], *rule.index->view(), *rule.record).id);
  });
}

LockedItem read_page_of_ranking(const IndexReader& reader, const PageQuery& query) {
  const Slice slice = reader.slice(query);
  return make_page(reader.engine(), query, slice, "totals", [&](size_t index, std::string& text) {
    const RankingMember member = split_ranking_member(slice.members[index]);
    text += R"({"group":)";
    json::append_string(text, member.group);
    text.append(R"(,"total":)").append(decimal_of(member.sum)).push_back('}');
  });
}

}  // namespace

LockedItem read_page(const IndexReader& reader, const PageQuery& query) {
  if (!query.mistake.empty()) {
    return answer_mistake(reader.engine(), query.rule, query.mistake);
  }
  switch (reader.engine().rules[query.rule].kind) {
    case KeyKind::child_list:
      return read_page_of_children(reader, query);
    case KeyKind::view:
      return query.wants_records ? read_page_of_records(reader, query)
                                 : read_page_of_view(reader, query);
    case KeyKind::total:
      return read_page_of_ranking(reader, query);
    default:
      return read_page_of_index(reader, query);
  }
}

LockedItem read_total(const IndexReader& reader, const Key& key) {
  const TotalQuery query = total_query_of(reader.engine().rules, key);
  if (!query.mistake.empty()) {
    return answer_mistake(reader.engine(), key.rule, query.mistake);
  }
  Total total;
  if (const LockedItem entry = reader.entry(key.rule, query.group)) {
    total = Total::decode(entry->short_value());
  }
  return answer_with(reader.engine(), key.rule, decimal_of(total.sum));
}

std::string child_prefix_of(const Rule& rule, std::string_view id) {
  return std::string(rule.record->prefix).append(id).append(child_separator);
}

}  // namespace saekin::storage
