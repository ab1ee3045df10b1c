#include "cli/local/file.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "client/errors.h"

namespace saekin::cli {

File File::open_to_read(const std::string& path) {
  if (path == "-") {
    return {fdopen(dup(STDIN_FILENO), "rb"), "standard input"};
  }
  return {std::fopen(path.c_str(), "rb"), path};
}

File File::open_to_write(const std::string& path) {
  return {std::fopen(path.c_str(), "wb"), path};
}

File File::create_unique(const std::string& path_start) {
  std::string path = path_start + "XXXXXX";
  const int descriptor = mkstemp(path.data());
  return {descriptor < 0 ? nullptr : fdopen(descriptor, "w+b"), std::move(path)};
}

File File::create_temporary() {
  const char* const folder = std::getenv("TMPDIR");
  File file = create_unique(std::string(folder != nullptr ? folder : "/tmp") + "/saekin-cli-");
  unlink(file.name().c_str());
  return file;
}

File::File(std::FILE* stream, std::string name) : stream_(stream), name_(std::move(name)) {
  require(stream != nullptr, "open");
}

size_t File::read(char* data, size_t bytes) {
  const size_t read_bytes = fread_unlocked(data, 1, bytes, stream_.get());
  require(ferror_unlocked(stream_.get()) == 0, "read");
  return read_bytes;
}

void File::write(std::string_view bytes) {
  require(bytes.empty() || fwrite_unlocked(bytes.data(), bytes.size(), 1, stream_.get()) == 1,
          "write");
}

void File::rewind() {
  flush();
  require(std::fseek(stream_.get(), 0, SEEK_SET) == 0, "read");
}

void File::flush() {
  require(std::fflush(stream_.get()) == 0, "write");
}

void File::sync() {
  flush();
  require(fsync(fileno(stream_.get())) == 0, "write");
}

void File::require(bool has_succeeded, const char* action) const {
  if (!has_succeeded) {
    const int error = errno;
    client::throw_if_interrupted();
    throw std::system_error(error, std::generic_category(),
                            std::string("cannot ") + action + ' ' + name_);
  }
}

std::string read_whole_file(const std::string& path, size_t bytes_max) {
  File file = File::open_to_read(path);
  std::string text;
  std::array<char, size_t{64} * 1024> chunk{};
  while (const size_t bytes = file.read(chunk.data(), chunk.size())) {
    text.append(chunk.data(), bytes);
    if (text.size() > bytes_max) {
      throw std::runtime_error(file.name() + " is larger than the limit of " +
                               std::to_string(bytes_max) + " bytes");
    }
  }
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace saekin::cli
