#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace saekin::server {

inline constexpr size_t text_file_bytes_max = size_t{1024} * 1024;

struct Line {
  std::string origin;  // FILE:NUMBER
  std::string text;    // The text is trimmed and is never empty.
};

// These functions read a hand-written text file. They accept LF, CRLF or CR line endings and a byte
// order mark. They throw std::runtime_error, whose message never quotes the contents.

// Returns the bytes as they are.
std::string read_file(const std::string& path);
// Returns the whole text, with "\n" at the end of every line.
std::string read_text(const std::string& path);
// Does the same for the contents of a file that a client has sent.
std::string text_in(std::string_view contents, const std::string& name);
// Returns the lines, except blank lines and lines that start with #.
std::vector<Line> read_lines(const std::string& path);

}  // namespace saekin::server
