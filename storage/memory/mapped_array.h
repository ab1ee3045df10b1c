#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <type_traits>

namespace saekin::storage {

// An array that starts as zero bytes, never moves, and takes memory only where it is touched.
template <typename T>
class MappedArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // Reserves address space only. No element may be used before open_up_to().
  explicit MappedArray(size_t size_max) : bytes_(size_max * sizeof(T)) {
    void* const start =
        mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
      fail();
    }
    data_ = static_cast<T*>(start);
    // Where huge pages are the system's default, the first touch would otherwise cost 2 MiB.
    madvise(data_, bytes_, MADV_NOHUGEPAGE);
  }
  ~MappedArray() { munmap(data_, bytes_); }
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;

  void open_up_to(size_t size) {
    if (mprotect(data_, size * sizeof(T), PROT_READ | PROT_WRITE) != 0) {
      fail();
    }
  }

  // Returns whole pages to the system. It turns huge pages off, because the kernel would
  // otherwise fill the hole again to make one.
  void discard(T* first, size_t count) {
    madvise(data_, bytes_, MADV_NOHUGEPAGE);
    madvise(first, count * sizeof(T), MADV_DONTNEED);
  }

  // This is a hint. A kernel without transparent huge pages ignores it.
  void prefer_huge_pages() { madvise(data_, bytes_, MADV_HUGEPAGE); }

  // Takes the page faults of these elements now, and leaves their contents as they are. This is a
  // hint too: Linux has had it since 5.14.
  void populate(size_t first, size_t count) {
    madvise(data_ + first, count * sizeof(T), MADV_POPULATE_WRITE);
  }

  T* data() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  [[noreturn]] static void fail() {
    throw std::system_error(errno, std::generic_category(), "cannot reserve memory for items");
  }

  size_t bytes_;
  T* data_ = nullptr;
};

}  // namespace saekin::storage
