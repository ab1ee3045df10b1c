#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace saekin::server {

inline constexpr size_t text_file_bytes_max = size_t{1024} * 1024;

struct Line {
  std::string origin;  // FILE:NUMBER
  std::string text;    // trimmed, and not empty
};

// The lines of a file that a person has typed, without blank ones and those that start with #.
// Any line ends and a BOM will do. Throws std::runtime_error, which never quotes the contents.
std::vector<Line> read_lines(const std::string& path);

}  // namespace saekin::server
