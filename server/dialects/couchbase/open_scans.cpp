#include "server/dialects/couchbase/open_scans.h"

#include <algorithm>
#include <random>

#include "protocol/big_endian.h"
#include "server/dialects/couchbase/scan.h"

namespace saekin::server::couchbase {

std::optional<std::string> OpenScans::open(const ScanTerms& terms, storage::UnixTime now) {
  std::random_device random;
  const std::string id = protocol::pack_big_endian(random(), random(), random(), random());
  const std::lock_guard lock(mutex_);
  if (entries_.size() == count_max) {
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.used_at; });
    if (oldest->second.used_at + idle_seconds_to_replace >= now) {
      return std::nullopt;
    }
    entries_.erase(oldest);
  }
  entries_[id] = {std::make_shared<Scan>(terms, shared_bytes_), now};
  return id;
}

std::shared_ptr<Scan> OpenScans::take(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  return found != entries_.end() ? std::move(found->second.scan) : nullptr;
}

void OpenScans::put_back(const std::string& id, std::shared_ptr<Scan> scan, storage::UnixTime now) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) {
    found->second = {std::move(scan), now};
  }
}

bool OpenScans::close(const std::string& id) {
  const std::shared_ptr<Scan> scan = take(id);  // Its keys are freed with nothing locked.
  const std::lock_guard lock(mutex_);
  return entries_.erase(id) != 0;
}

void OpenScans::close_idle(storage::UnixTime now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_,
                [&](const auto& entry) { return entry.second.used_at + idle_seconds_max < now; });
}

}  // namespace saekin::server::couchbase
