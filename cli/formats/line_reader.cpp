#include "cli/formats/line_reader.h"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "storage/base/unicode.h"

namespace saekin::cli {

LineReader::LineReader(const std::string& path, std::string encoding)
    : file_(File::open_to_read(path)), encoding_(std::move(encoding)) {
  if (encoding_.empty()) {
    return;
  }
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw std::runtime_error("there is no encoding " + encoding_ + "; iconv -l lists them");
  }
  converter_.reset(converter);
}

std::optional<std::string_view> LineReader::next() {
  text_.consume(std::exchange(last_line_bytes_, 0));
  while (text_.empty() && read_more()) {
  }
  if (std::exchange(last_end_was_cr_, false) && text_.view().starts_with('\n')) {
    text_.consume(1);
  }
  const size_t end = find_line_end();
  if (text_.empty()) {
    return std::nullopt;
  }
  last_line_bytes_ = std::min(end + 1, text_.size());
  last_end_was_cr_ = text_.view().substr(end).starts_with('\r');

  const std::string_view line = text_.view().substr(0, end);
  ++number_;
  if (!storage::is_utf8(line) || line.find('\0') != std::string_view::npos) {
    fail(number_,
         "this is not text in UTF-8. Save the file as UTF-8, or name its encoding, as in "
         "--encoding UTF-16, CP949 or WINDOWS-1252");
  }
  return number_ == 1 ? without_byte_order_mark(line) : line;
}

std::optional<std::string_view> LineReader::next_with_text() {
  std::optional<std::string_view> line = next();
  while (line && line->find_first_not_of(" \t") == std::string_view::npos) {
    line = next();
  }
  return line;
}

void LineReader::fail(uint64_t line, std::string_view reason) const {
  throw std::runtime_error(fmt::format("{}: line {}: {}", file_.name(), line, reason));
}

// Returns the offset of the first CR or LF, or the size of the text if the file ends first.
size_t LineReader::find_line_end() {
  for (size_t searched = 0;;) {
    const std::string_view before_lf = text_.view().substr(0, text_.view().find('\n', searched));
    searched = std::min(before_lf.find('\r', searched), before_lf.size());
    if (searched > record_bytes_max) {
      fail(number_ + 1, fmt::format("a line may have at most {} bytes", record_bytes_max));
    }
    if (searched < text_.size() || !read_more()) {
      return searched;
    }
  }
}

bool LineReader::read_more() {
  constexpr size_t chunk_bytes = size_t{64} * 1024;
  protocol::Buffer& raw = converter_ ? undecoded_ : text_;
  const size_t bytes = file_.read(raw.prepare(chunk_bytes), chunk_bytes);
  raw.commit(bytes);
  if (converter_ && !undecoded_.empty()) {
    convert(bytes == 0);
  }
  return bytes != 0;
}

void LineReader::convert(bool is_at_end) {
  constexpr size_t growth_max = 16;
  const size_t room_bytes = growth_max * undecoded_.size();
  char* input = const_cast<char*>(undecoded_.view().data());
  char* output = text_.prepare(room_bytes);
  size_t input_left = undecoded_.size();
  size_t room_left = room_bytes;
  iconv(converter_.get(), &input, &input_left, &output, &room_left);
  const bool awaits_rest_of_character = errno == EINVAL && !is_at_end;
  text_.commit(room_bytes - room_left);
  undecoded_.consume(undecoded_.size() - input_left);
  if (input_left != 0 && !awaits_rest_of_character) {
    const auto lines_read_ahead = static_cast<uint64_t>(std::ranges::count(text_.view(), '\n'));
    fail(number_ + lines_read_ahead + 1, "this is not text in " + encoding_);
  }
}

}  // namespace saekin::cli
