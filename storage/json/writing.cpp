#include "storage/json/writing.h"

#include <algorithm>
#include <cstdint>

#include <nlohmann/json.hpp>

namespace saekin::storage::json {
namespace {

// The loop has no early exit, so that the compiler can use vector instructions.
bool needs_escape(std::string_view text) {
  uint8_t found = 0;
  for (const uint8_t byte : text) {
    found |= static_cast<uint8_t>(byte < ' ' || byte == '"' || byte == '\\');
  }
  return found != 0;
}

// Growing the string once is several times faster than appending each part.
void append_without_escapes(std::string& json, const TextList& texts) {
  constexpr size_t punctuation_bytes = 3;
  const size_t start = json.size();
  json.resize(start + texts.joined().size() + punctuation_bytes * texts.size());
  char* end = &json[start];
  for (size_t index = 0; index < texts.size(); ++index) {
    const std::string_view text = texts[index];
    *end++ = '"';
    end = std::copy_n(text.data(), text.size(), end);
    *end++ = '"';
    *end++ = ',';
  }
}

}  // namespace

// Few texts need an escape, and the library takes ten times as long as a copy.
void append_string(std::string& json, std::string_view text) {
  if (needs_escape(text)) {
    json += nlohmann::json(std::string(text)).dump();
  } else {
    json += '"';
    json += text;
    json += '"';
  }
}

void append_strings(std::string& json, const TextList& texts) {
  if (texts.size() == 0) {
    return;
  }
  if (needs_escape(texts.joined())) {
    for (size_t index = 0; index < texts.size(); ++index) {
      append_string(json, texts[index]);
      json += ',';
    }
  } else {
    append_without_escapes(json, texts);
  }
  json.pop_back();  // This drops the last comma.
}

}  // namespace saekin::storage::json
