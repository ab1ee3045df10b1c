#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <type_traits>

namespace saekin::storage {

// A fixed array that starts as zero bytes, never moves, and takes memory only where it is touched.
template <typename T>
class MappedArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit MappedArray(size_t size) : bytes_(size * sizeof(T)) {
    void* const start = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(), "cannot reserve memory for items");
    }
    data_ = static_cast<T*>(start);
    // Where huge pages are the system's default, the first touch would otherwise cost 2 MiB.
    madvise(data_, bytes_, MADV_NOHUGEPAGE);
  }
  ~MappedArray() { munmap(data_, bytes_); }
  MappedArray(const MappedArray&) = delete;
  MappedArray& operator=(const MappedArray&) = delete;

  // A hint: a kernel without transparent huge pages ignores it.
  void prefer_huge_pages() { madvise(data_, bytes_, MADV_HUGEPAGE); }

  T* data() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }

 private:
  size_t bytes_;
  T* data_ = nullptr;
};

}  // namespace saekin::storage
