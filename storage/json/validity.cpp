#include "storage/json/validity.h"

#include <absl/strings/str_replace.h>

#include <string>

#include <nlohmann/json.hpp>

#include "storage/json/parser.h"
#include "storage/json/text.h"
#include "storage/json/unreadable.h"

namespace saekin::storage::json {

static_assert(depth_max == simdjson::DEFAULT_MAX_DEPTH);

namespace {

// JavaScript writes a lone surrogate as an ordinary \u escape, which both parsers reject. This
// function replaces all surrogate escapes with other escapes. Text that is invalid for any other
// reason stays invalid.
std::string without_surrogates(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\\ud", "\\u0"}, {"\\uD", "\\u0"}});
}

}  // namespace

Fault validate(std::string_view text) {
  const simdjson::error_code error = with_parser(
      text.size(), [&](simdjson::dom::parser& parser) { return parse(parser, text).error(); });
  if (error == simdjson::SUCCESS) {
    return Fault::none;
  }
  // simdjson stops when the text exceeds one of its limits, with errors that differ between its
  // versions. The slower nlohmann parser decides
  // whether such text is valid. That parser would stop at a zero byte, so zero bytes are rejected
  // first.
  const bool is_malformed = error == simdjson::TAPE_ERROR || error == simdjson::UTF8_ERROR;
  if (is_malformed || text.find('\0') != std::string_view::npos ||
      !nlohmann::json::accept(without_surrogates(text))) {
    return Fault::not_json;
  }
  return measure(text, skip_blanks(text, 0)).depth <= depth_max ? Fault::none
                                                                : Fault::document_too_deep;
}

[[gnu::noinline]] Fault validate_with_any_number(std::string_view text) {
  const Fault fault = validate(text);
  return fault == Fault::not_json ? validate(with_placeholders(text)) : fault;
}

}  // namespace saekin::storage::json
