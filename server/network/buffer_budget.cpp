#include "server/network/buffer_budget.h"

#include <utility>
#include <vector>

namespace saekin::server {

void BufferBudget::update(Share& share, size_t bytes) {
  std::unique_lock lock(mutex_);
  if (share.revoked_) {
    if (bytes == 0) {
      revoked_bytes_ -= std::exchange(share.bytes_, 0);
    }
    return;
  }
  if (share.bytes_ != 0) {
    remove(share);
    share.bytes_ = 0;
  }
  if (bytes != 0) {
    share.place_ = longest_stalled_first_.insert(longest_stalled_first_.end(), &share);
    share.bytes_ = bytes;
    held_bytes_ += bytes;
  }

  std::vector<std::function<void()>> revocations;
  while (held_bytes_ > bytes_max_) {
    Share& stalled = *longest_stalled_first_.front();
    remove(stalled);
    stalled.revoked_ = true;
    revoked_bytes_ += stalled.bytes_;
    revocations.push_back(std::move(stalled.revoke_));
  }
  lock.unlock();
  for (const auto& revoke : revocations) {
    revoke();
  }
}

void BufferBudget::remove(Share& share) {
  longest_stalled_first_.erase(share.place_);
  held_bytes_ -= share.bytes_;
}

}  // namespace saekin::server
