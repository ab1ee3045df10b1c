#include "server/network/buffer_budget.h"

namespace saekin::server {

void BufferBudget::update(Share& share, size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (share.revoked_) {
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

  while (held_bytes_ > bytes_max_) {
    Share& stalled = *longest_stalled_first_.front();
    remove(stalled);
    stalled.revoked_ = true;
    stalled.revoke_();
  }
}

void BufferBudget::remove(Share& share) {
  longest_stalled_first_.erase(share.place_);
  held_bytes_ -= share.bytes_;
}

}  // namespace saekin::server
