#include "storage/json/validity.h"

#include <absl/strings/str_replace.h>

#include <string>

#include <nlohmann/json.hpp>

#include "storage/json/parser.h"
#include "storage/json/text.h"

namespace saekin::storage::json {

static_assert(depth_max == simdjson::DEFAULT_MAX_DEPTH);

namespace {

// JavaScript writes half of a surrogate pair as it does a whole one, and the parsers refuse that.
// To turn them all into other escapes makes nothing else valid.
std::string without_surrogates(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\\ud", "\\u0"}, {"\\uD", "\\u0"}});
}

}  // namespace

Fault judge(std::string_view text) {
  const simdjson::error_code error = with_parser(text.size(), [&](simdjson::dom::parser& parser) {
    return parser.parse(text.data(), text.size()).error();
  });
  if (error == simdjson::SUCCESS) {
    return Fault::none;
  }
  // simdjson gives up at its limits, and a slower parser has to say whether the rest is sound. That
  // one would stop at a zero byte.
  const bool is_past_limits = error == simdjson::NUMBER_ERROR || error == simdjson::DEPTH_ERROR ||
                              error == simdjson::STRING_ERROR;
  if (!is_past_limits || text.find('\0') != std::string_view::npos ||
      !nlohmann::json::accept(without_surrogates(text))) {
    return Fault::not_json;
  }
  return measure(text, skip_blanks(text, 0)).depth <= depth_max ? Fault::none
                                                                : Fault::document_too_deep;
}

}  // namespace saekin::storage::json
