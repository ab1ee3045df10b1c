#include "storage/batch/result_text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "storage/base/unicode.h"
#include "storage/json/validity.h"
#include "storage/json/writing.h"
#include "storage/schema/record_key.h"

namespace saekin::storage {
namespace {

const char* error_name_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::invalid:
      return "invalid";
    case Outcome::denied:
      return "denied";
    case Outcome::too_large:
      return "too large";
    case Outcome::no_memory:
    case Outcome::disk_full:
      return "full";
    default:
      return "conflict";
  }
}

}  // namespace

void ResultText::clear() {
  constexpr size_t usual_bytes_max = 256;
  text_.reserve(usual_bytes_max);
  text_ = R"({"ok":true,"results":[)";
}

void ResultText::add_stored(uint64_t cas) {
  absl::StrAppend(&text_, R"({"cas":")", cas, R"("},)");
}

void ResultText::add_found(bool found) {
  text_ += found ? R"({"found":true},)" : R"({"found":false},)";
}

void ResultText::add_number(uint64_t number) {
  absl::StrAppend(&text_, R"({"value":)", number, "},");
}

void ResultText::add_checked() {
  text_ += "{},";
}

void ResultText::add_item(const Item* item, UnixTime now) {
  if (item == nullptr) {
    return add_found(false);
  }
  absl::StrAppend(&text_, R"({"found":true,"cas":")", item->shown_cas(now), R"(","flags":)",
                  item->flags());
  append_value(item->value());
  text_ += "},";
}

std::string_view ResultText::finish() {
  text_.back() = ']';
  return text_ += '}';
}

void ResultText::append_value(const std::string& value) {
  // A total or a counter needs no parser.
  if (is_digit_id(value) || json::validate_with_any_number(value) == json::Fault::none) {
    text_.append(R"(,"value":)").append(value);
  } else if (is_utf8(value)) {
    json::append_string(text_.append(R"(,"text":)"), value);
  } else {
    json::append_string(text_.append(R"(,"base64":)"), absl::Base64Escape(value));
  }
}

std::string text_of(const BatchFailure& failure) {
  std::string text =
      absl::StrCat(R"({"ok":false,"step":)", failure.step ? std::to_string(*failure.step) : "null",
                   R"(,"error":")", error_name_of(failure.outcome), R"(","why":)");
  json::append_string(text, failure.why);
  return text + '}';
}

}  // namespace saekin::storage
