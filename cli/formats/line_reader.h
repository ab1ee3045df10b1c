#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/local/file.h"
#include "protocol/buffer.h"

namespace saekin::cli {

// A line or a record may have this many bytes. The largest value fits, even in base64.
inline constexpr size_t record_bytes_max = size_t{192} * 1024 * 1024;

// Reads a text file as lines of UTF-8, which end in LF, CRLF or CR.
class LineReader {
 public:
  // `encoding` is a name that iconv knows, or empty for UTF-8.
  LineReader(const std::string& path, std::string encoding);

  // Returns the next line without its end. It is valid until the next call. Throws
  // std::runtime_error if the line is too long, or is not text in the encoding.
  std::optional<std::string_view> next();
  // Does the same, but skips lines that have only white space.
  std::optional<std::string_view> next_with_text();
  // Returns the number of the last line, counting from 1.
  uint64_t number() const { return number_; }
  // Throws a std::runtime_error that names the file and the line.
  [[noreturn]] void fail(uint64_t line, std::string_view reason) const;

 private:
  struct ConverterCloser {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  size_t find_line_end();
  bool read_more();
  void convert(bool is_at_end);

  File file_;
  const std::string encoding_;
  std::unique_ptr<void, ConverterCloser> converter_;
  protocol::Buffer undecoded_;
  protocol::Buffer text_;
  size_t last_line_bytes_ = 0;  // The last line is still in text_, with its CR or LF.
  bool last_end_was_cr_ = false;
  uint64_t number_ = 0;
};

}  // namespace saekin::cli
