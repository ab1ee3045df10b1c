#include "server/dialects/couchbase/document.h"

#include <charconv>

#include <nlohmann/json.hpp>

#include "storage/json/validity.h"

namespace saekin::server::couchbase {
namespace {

// An SDK parses a value without flags as JSON. An id is therefore sent as a JSON string, unless it
// is a number that JavaScript would print in the same way.
std::string id_as_json(std::string id) {
  constexpr int64_t exact_max = (int64_t{1} << 53) - 1;
  int64_t number = 0;
  std::from_chars(id.data(), id.data() + id.size(), number);
  const bool is_number =
      std::to_string(number) == id && -exact_max <= number && number <= exact_max;
  return is_number ? id : nlohmann::json(std::move(id)).dump();
}

}  // namespace

storage::Document document_of(const storage::Key& key, const storage::Item& item,
                              storage::UnixTime now) {
  storage::Document document = storage::Document::of(item, now);
  if (key.holds_id()) {
    document.body = storage::json::Body(id_as_json(document.body.text()));
  }
  return document;
}

uint32_t shown_expiry(const storage::Document& document, const storage::Clock& clock) {
  return document.expiry == storage::never ? 0 : clock.to_wall_time(document.expiry);
}

[[gnu::noinline]] bool seems_json(const storage::Key& key, std::string_view value, uint32_t flags,
                                  Executor& executor) {
  constexpr size_t parsed_bytes_max = size_t{64} * 1024;
  constexpr uint32_t sdk_json_flags = 0x02000000;
  if (value.size() > parsed_bytes_max) {
    return flags == sdk_json_flags;
  }
  executor.budget().charge_json(value.size());
  const storage::json::Fault fault = storage::json::validate(value);
  if (fault == storage::json::Fault::none) {
    executor.note_valid_json(key, value);
  }
  return fault != storage::json::Fault::not_json;
}

}  // namespace saekin::server::couchbase
