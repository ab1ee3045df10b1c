#include "storage/journal/posix_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

namespace saekin::storage {
namespace {

// Makes a system call until no signal interrupts it, and returns its result.
auto checked(std::string_view action, const std::string& path, auto call) {
  const auto result = TEMP_FAILURE_RETRY(call());
  if (result == -1) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot " + std::string(action) + ' ' + path);
  }
  return result;
}

class Descriptor {
 public:
  Descriptor(int folder, const std::string& name, std::string path, int flags)
      : path_(std::move(path)), number_(static_cast<int>(checked("open", path_, [&] {
          return openat(folder, name.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
        }))) {}
  explicit Descriptor(const std::string& folder)
      : Descriptor(AT_FDCWD, folder, folder, O_RDONLY | O_DIRECTORY) {}
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  const std::string& path() const { return path_; }
  int number() const { return number_; }

  auto call(std::string_view action, auto system_call, auto... arguments) const {
    return checked(action, path_, [&] { return system_call(number_, arguments...); });
  }

 private:
  const std::string path_;
  const int number_;
};

int flags_for(Folder::Access access) {
  if (access == Folder::Access::create) {
    return O_RDWR | O_CREAT | O_TRUNC;
  }
  return access == Folder::Access::write ? O_RDWR : O_RDONLY;
}

// Messages use the final name, because most errors happen after a file has been renamed.
std::string final_name(const std::filesystem::path& name) {
  return name.extension() == ".partial" ? name.stem() : name;
}

class PosixFile final : public File {
 public:
  PosixFile(const Descriptor& folder, const std::string& name, Folder::Access access)
      : file_(folder.number(), name, folder.path() + '/' + final_name(name), flags_for(access)) {
    // To read ahead of the writer, the kernel would fill the preallocated pages with zeros.
    if (access == Folder::Access::follow) {
      posix_fadvise(file_.number(), 0, 0, POSIX_FADV_RANDOM);
    }
  }

  uint64_t size() const override {
    struct stat status {};
    file_.call("examine", fstat, &status);
    return static_cast<uint64_t>(status.st_size);
  }

  size_t read(uint64_t offset, std::span<char> destination) const override {
    size_t done = 0;
    while (done < destination.size()) {
      const auto count = file_.call("read", pread, &destination[done], destination.size() - done,
                                    static_cast<off_t>(offset + done));
      if (count == 0) {
        break;
      }
      done += static_cast<size_t>(count);
    }
    return done;
  }

  void write(uint64_t offset, std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size();) {
      done += static_cast<size_t>(file_.call("write to", pwrite, &bytes[done], bytes.size() - done,
                                             static_cast<off_t>(offset + done)));
    }
  }

  void allocate(uint64_t offset, uint64_t bytes) override {
    file_.call("reserve space for", [=](int file) {
      errno = posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(bytes));
      return errno == 0 ? 0 : -1;
    });
  }

  bool punch_hole(uint64_t start, uint64_t end) override {
    bool is_supported = true;
    file_.call("free space in", [&](int file) {
      const int result = fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                   static_cast<off_t>(start), static_cast<off_t>(end - start));
      is_supported = result == 0 || errno != EOPNOTSUPP;
      return is_supported ? result : 0;
    });
    return is_supported;
  }

  void truncate(uint64_t size) override {
    file_.call("shorten", ftruncate, static_cast<off_t>(size));
  }

  void sync() override { file_.call("sync", fdatasync); }

 private:
  const Descriptor file_;
};

class PosixFolder final : public Folder {
 public:
  explicit PosixFolder(const std::string& path)
      : folder_(path), absolute_path_(std::filesystem::absolute(path)) {}

  void lock() {
    if (flock(folder_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw std::runtime_error(path() + " is in use by another saekin");
    }
    folder_.call("lock", flock, LOCK_EX | LOCK_NB);
  }

  std::string path() const override { return folder_.path(); }

  std::vector<std::string> names() const override {
    std::vector<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(absolute_path_)) {
      found.push_back(entry.path().filename());
    }
    return found;
  }

  uint64_t size_of(const std::string& name) const override {
    struct stat status {};
    const bool exists = fstatat(folder_.number(), name.c_str(), &status, 0) == 0;
    return exists ? static_cast<uint64_t>(status.st_size) : 0;
  }

  uint64_t free_bytes() const override {
    struct statvfs status {};
    folder_.call("examine the disk of", fstatvfs, &status);
    // Some file systems report no size at all.
    return status.f_blocks != 0 ? uint64_t{status.f_bavail} * status.f_frsize : UINT64_MAX;
  }

  std::unique_ptr<File> open(const std::string& name, Access access) override {
    return std::make_unique<PosixFile>(folder_, name, access);
  }

  void rename(const std::string& from, const std::string& to) override {
    folder_.call("rename " + from + " in", renameat, from.c_str(), folder_.number(), to.c_str());
  }

  void remove(const std::string& name) override {
    folder_.call("remove " + name + " from", unlinkat, name.c_str(), 0);
  }

  void sync() override { folder_.call("sync", fsync); }

 private:
  const Descriptor folder_;
  const std::filesystem::path absolute_path_;  // A daemon changes its working directory.
};

void create_folder(const std::filesystem::path& path) {
  if (std::error_code ignored;
      std::filesystem::exists(path, ignored) || !path.has_relative_path()) {
    return;
  }
  create_folder(path.parent_path());
  checked("create", path,
          [&] { return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST ? 0 : -1; });
  PosixFolder(path / "..").sync();
}

}  // namespace

std::unique_ptr<Folder> open_folder_to_read(const std::string& path) {
  return std::make_unique<PosixFolder>(path);
}

std::unique_ptr<Folder> open_folder_to_write(const std::string& path) {
  create_folder(path);
  auto folder = std::make_unique<PosixFolder>(path);
  folder->lock();
  return folder;
}

}  // namespace saekin::storage
