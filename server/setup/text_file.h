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

// These read a file that a person has typed. Any line ends and a BOM will do. They throw
// std::runtime_error, which never quotes the contents.

// Every line of it ends in a newline.
std::string read_text(const std::string& path);
// Without blank lines and those that start with #.
std::vector<Line> read_lines(const std::string& path);

}  // namespace saekin::server
