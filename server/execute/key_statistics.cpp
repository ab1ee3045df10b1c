// The groups of Statistics that show keys.

#include <fmt/format.h>

#include "protocol/text/key_spelling.h"
#include "server/execute/statistics.h"

namespace saekin::server {
namespace {

// Builds statistics that are named ROW:COLUMN.
class Rows {
 public:
  explicit Rows(std::shared_ptr<const storage::Collections> collections)
      : collections_(std::move(collections)) {}

  void add(std::string_view column, const auto& value) {
    stats_.push_back({fmt::format("{}:{}", row_, column), fmt::to_string(value)});
  }

  // A key or a user's name can hold any byte, so it is percent-encoded.
  void add_text(std::string_view column, std::string_view text) {
    if (!text.empty()) {
      protocol::Buffer encoded;
      protocol::text::write_percent_encoded(encoded, text);
      add(column, encoded.view());
    }
  }

  void add_key(const storage::KeyName& key) {
    const storage::Collection* const collection = collections_->find(key.collection);
    add_text("key", key.bytes);
    add_text("collection", collection != nullptr ? collection->name.text() : "unknown");
  }

  void end_row() { ++row_; }
  std::vector<Stat> stats() && { return std::move(stats_); }

 private:
  const std::shared_ptr<const storage::Collections> collections_;
  std::vector<Stat> stats_;
  size_t row_ = 0;
};

}  // namespace

std::vector<Stat> Statistics::keys_of(std::string_view group) {
  Rows rows(store_.collections());
  if (group == "slowlog") {
    for (const SlowLog::Entry& entry : slow_log_.entries()) {
      rows.add("time", entry.wall_time);
      rows.add("microseconds", entry.duration.count());
      rows.add("command", entry.command);
      rows.add_key(entry.key);
      rows.add_text("user", entry.user);
      rows.add("requests", entry.requests);
      rows.end_row();
    }
  } else if (group == "hotkeys") {
    for (const auto& [key, requests_per_second] : hot_keys_.hottest(store_.now())) {
      rows.add_key(key);
      rows.add("requests_per_second", requests_per_second);
      rows.end_row();
    }
  } else {
    for (const HotKeys::Rate& rate : hot_keys_.hottest(store_.now())) {
      large_keys_.consider(rate.key);
    }
    for (const auto& [key, value_bytes] : large_keys_.largest()) {
      rows.add_key(key);
      rows.add("bytes", value_bytes);
      rows.end_row();
    }
  }
  return std::move(rows).stats();
}

}  // namespace saekin::server
