#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>

namespace saekin::server {

// Bounds the memory that all connections together hold between their turns: unfinished requests
// and unsent replies. Past the limit, those that have gone longest without progress are revoked.
// A connection that holds nothing never touches the budget. Thread-safe.
class BufferBudget {
 public:
  // One connection's part. Its members are called from one thread at a time.
  class Share {
   public:
    explicit Share(BufferBudget& budget) : budget_(budget) {}
    ~Share() { hold(0); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    // `revoke` is called at most once, from any thread, and perhaps after the share has gone. It
    // must see to it that the memory is freed soon.
    void on_revoke(std::function<void()> revoke) { revoke_ = std::move(revoke); }

    // Says how much is held now. Call it only on progress, since it restarts the stall.
    void hold(size_t bytes) {
      if (bytes != 0 || bytes_ != 0) {
        budget_.update(*this, bytes);
      }
    }

   private:
    friend class BufferBudget;

    BufferBudget& budget_;
    std::function<void()> revoke_;
    size_t bytes_ = 0;  // written only by the owner, with the budget locked
    bool revoked_ = false;
    std::list<Share*>::iterator place_;
  };

  // Keeps `held_bytes` up to date, for others to read.
  BufferBudget(size_t bytes_max, std::atomic<size_t>& held_bytes)
      : bytes_max_(bytes_max), held_bytes_(held_bytes) {}

  // Whether so much revoked memory has yet to be freed, by threads that have not got round to it,
  // that nobody should take more.
  bool is_overdrawn() const {
    return revoked_bytes_.load(std::memory_order_relaxed) > bytes_max_ / 8;
  }

 private:
  void update(Share& share, size_t bytes);
  void remove(Share& share);

  const size_t bytes_max_;
  std::atomic<size_t>& held_bytes_;
  std::atomic<size_t> revoked_bytes_{0};
  alignas(64) std::mutex mutex_;
  std::list<Share*> longest_stalled_first_;  // the unrevoked shares that hold anything
};

}  // namespace saekin::server
