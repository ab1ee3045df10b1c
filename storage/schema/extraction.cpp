#include "storage/schema/extraction.h"

#include "storage/base/causes.h"
#include "storage/json/parser.h"
#include "storage/json/unreadable.h"
#include "storage/schema/key_finder.h"

namespace saekin::storage {
namespace {

// One allocation of this size is enough for most records. Packed keys usually fit in the string's
// inline buffer.
constexpr size_t usual_bytes_max = 120;

const Cause& cause_of(simdjson::error_code error) {
  if (error == simdjson::NUMBER_ERROR) {
    return causes::unreadable_number;
  }
  if (error == simdjson::STRING_ERROR) {
    return causes::unreadable_string;
  }
  return error == simdjson::DEPTH_ERROR ? causes::too_deep : causes::not_an_object;
}

Extraction extract_with(simdjson::dom::parser& parser, std::string_view text,
                        std::span<const IndexSchema> indexes) {
  simdjson::dom::element document;
  simdjson::error_code error = json::parse(parser, text).get(document);
  if (error != simdjson::SUCCESS) {
    // A value that simdjson cannot read matters only if it is indexed.
    error = json::parse(parser, json::with_placeholders(text)).get(document);
  }
  if (error != simdjson::SUCCESS || !document.is_object()) {
    return {.cause = &cause_of(error)};
  }
  Extraction extraction;
  for (size_t index = 0; index < indexes.size(); ++index) {
    if (!indexes[index].takes_entries()) {
      continue;
    }
    KeyFinder finder(indexes[index], document);
    if (const Cause* const cause = finder.find()) {
      if (indexes[index].is_in_effect()) {
        return {.cause = cause, .index_at_fault = index};
      }
      extraction.proposed_cause = cause;
      extraction.proposed_index = index;
      continue;
    }
    if (const Field* const field = finder.field_that_met_array()) {
      extraction.fields_that_met_arrays.emplace_back(index, field);
    }
    for (const std::string& key : finder.keys()) {
      if (indexes[index].is_plain_index()) {
        append_or_pack_index_key({index, key}, text, extraction.encoded_keys,
                                 extraction.bytes_saved_by_packing);
      } else {
        extraction.encoded_keys.reserve(usual_bytes_max);
        append_index_key({index, key}, extraction.encoded_keys);
      }
    }
  }
  return extraction;
}

}  // namespace

[[gnu::noinline]] Extraction extract_index_keys(std::string_view text,
                                                std::span<const IndexSchema> indexes) {
  return json::with_parser(text.size(), [&](simdjson::dom::parser& parser) {
    return extract_with(parser, text, indexes);
  });
}

}  // namespace saekin::storage
