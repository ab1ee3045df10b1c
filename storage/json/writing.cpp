#include "storage/json/writing.h"

#include <cstdint>

#include <nlohmann/json.hpp>

namespace saekin::storage::json {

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

// The loop has no early exit, so that the compiler can use vector instructions.
bool needs_escape(std::string_view text) {
  uint8_t found = 0;
  for (const uint8_t byte : text) {
    found |= static_cast<uint8_t>(byte < ' ' || byte == '"' || byte == '\\');
  }
  return found != 0;
}

}  // namespace saekin::storage::json
