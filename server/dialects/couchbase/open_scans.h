#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "storage/base/expiry.h"

namespace saekin::server::couchbase {

class Scan;
struct ScanTerms;

// The scans that clients have created. Any connection may continue one. Thread-safe.
class OpenScans {
 public:
  static constexpr size_t count_max = 128;
  static constexpr size_t id_bytes = 16;
  static constexpr uint32_t idle_seconds_max = 60;

  // When the table is full, a new scan replaces one that has been idle for this long.
  static constexpr uint32_t idle_seconds_to_replace = 5;

  // Returns the new scan's id, or nothing if there are too many.
  std::optional<std::string> open(const ScanTerms& terms, storage::UnixTime now);
  // Takes a scan out, for the caller alone to use. Returns null if the id is unknown.
  std::shared_ptr<Scan> take(const std::string& id);
  // Makes a scan that was taken available again, unless it has been closed meanwhile.
  void put_back(const std::string& id, std::shared_ptr<Scan> scan, storage::UnixTime now);
  // Returns false if the id is unknown.
  bool close(const std::string& id);
  void close_idle(storage::UnixTime now);

 private:
  struct Entry {
    std::shared_ptr<Scan> scan;  // This is null while the scan is taken.
    storage::UnixTime used_at;
  };

  std::atomic<size_t> shared_bytes_{0};
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace saekin::server::couchbase
