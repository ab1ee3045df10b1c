// Everything that the store needs from a disk. Tests replace the disk with one that can fail.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace saekin::storage {

// If a member fails, it throws a std::system_error that names the file. sync() may run at the same
// time as the other members.
class File {
 public:
  virtual ~File() = default;

  virtual uint64_t size() const = 0;
  // Returns the number of bytes read, which is lower than asked only at the end of the file.
  virtual size_t read(uint64_t offset, std::span<char> destination) const = 0;
  virtual void write(uint64_t offset, std::string_view bytes) = 0;
  // Allocates disk space, and extends the file with zeros.
  virtual void allocate(uint64_t offset, uint64_t bytes) = 0;
  // Frees the disk space of a range, which then reads as zeros. Returns false, and does nothing, if
  // the file system cannot do that.
  virtual bool punch_hole(uint64_t start, uint64_t end) = 0;
  virtual void truncate(uint64_t size) = 0;
  virtual void sync() = 0;
};

// Thread-safe. It throws the same exceptions as File. An open file stays readable even if it is
// removed.
class Folder {
 public:
  enum class Access : uint8_t { read, follow, write, create };

  virtual ~Folder() = default;

  virtual std::string path() const = 0;
  std::string path_of(const std::string& name) const { return path() + '/' + name; }
  virtual std::vector<std::string> names() const = 0;
  // Returns 0 if there is no such file.
  virtual uint64_t size_of(const std::string& name) const = 0;
  // Returns how much more the disk can hold.
  virtual uint64_t free_bytes() const = 0;

  // Access::follow reads a file that is still being written. Access::create empties a file that
  // already has the name.
  virtual std::unique_ptr<File> open(const std::string& name, Access access) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  // Makes earlier creations, renames and removals survive a power cut.
  virtual void sync() = 0;
};

// Whether the error is a lack of disk space or of file descriptors, which may be temporary.
inline bool is_shortage(const std::system_error& error) {
  const int number = error.code().value();
  return number == ENOSPC || number == EDQUOT || number == EFBIG || number == EMFILE ||
         number == ENFILE;
}

}  // namespace saekin::storage
