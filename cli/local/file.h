#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace saekin::cli {

// An open file. If a member fails, it throws a std::system_error that names the file.
class File {
 public:
  // The path "-" stands for standard input.
  static File open_to_read(const std::string& path);
  static File open_to_write(const std::string& path);
  // Creates a file that only its owner can read. Its path is `path_start` and six random letters.
  static File create_unique(const std::string& path_start);
  // Creates a file without a name in TMPDIR, which disappears when it is closed.
  static File create_temporary();

  const std::string& name() const { return name_; }

  // Returns fewer bytes than `bytes` only at the end of the file.
  size_t read(char* data, size_t bytes);
  void write(std::string_view bytes);
  void rewind();
  void flush();
  void sync();

 private:
  struct Closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  File(std::FILE* stream, std::string name);
  void require(bool has_succeeded, const char* action) const;

  std::unique_ptr<std::FILE, Closer> stream_;
  std::string name_;
};

// Returns all of a file, or of standard input for "-". Throws if it has more than `bytes_max`.
std::string read_whole_file(const std::string& path, size_t bytes_max);

// Drops the byte order mark that some editors put at the start of UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

}  // namespace saekin::cli
