#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace saekin::protocol {

// A contiguous byte queue. Unlike std::string, it can grow without initializing the new bytes, and
// it allocates no memory until it is used. Growing throws std::bad_alloc if the allocation fails.
class Buffer {
 public:
  Buffer() = default;
  ~Buffer();
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::string_view view() const { return {data_ + begin_, size()}; }
  char* data() { return data_ + begin_; }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }
  size_t capacity() const { return capacity_; }

  // Returns space for `bytes` more bytes at the end. Call commit() with the number actually
  // written.
  char* prepare(size_t bytes) {
    if (capacity_ - end_ < bytes) {
      grow(bytes);
    }
    return data_ + end_;
  }
  void commit(size_t bytes) { end_ += bytes; }

  // Appends `bytes` uninitialized bytes and returns their address, for the caller to fill.
  char* extend(size_t bytes) {
    char* const start = prepare(bytes);
    commit(bytes);
    return start;
  }
  // GCC 12 compiles std::ranges::copy to a slower loop.
  void append(std::string_view bytes) {
    std::copy_n(bytes.data(), bytes.size(), extend(bytes.size()));
  }

  // Drops bytes from the front.
  void consume(size_t bytes) {
    begin_ += bytes;
    if (empty()) {
      clear();
    }
  }
  void clear() { begin_ = end_ = 0; }

  // Frees the unused capacity if at least half of the capacity is unused.
  void trim() {
    if (capacity_ != 0 && size() <= capacity_ / 2) {
      reallocate(size());
    }
  }

 private:
  void grow(size_t extra_bytes);
  void reallocate(size_t capacity);
  void swap(Buffer& other) noexcept;

  char* data_ = nullptr;
  size_t begin_ = 0;
  size_t end_ = 0;
  size_t capacity_ = 0;
};

}  // namespace saekin::protocol
