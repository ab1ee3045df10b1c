#include "server/setup/text_file.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/setup/strings.h"

namespace saekin::server {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::vector<std::string> split_lines(std::string_view rest, const std::string& path) {
  rest.remove_prefix(rest.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);

  std::vector<std::string> lines;
  while (!rest.empty()) {
    const std::string& line = lines.emplace_back(rest.substr(0, rest.find_first_of("\r\n")));
    rest.remove_prefix(line.size());
    rest.remove_prefix(std::min<size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
    if (line.find('\0') != std::string::npos) {
      throw std::runtime_error(fmt::format(
          "{}:{}: holds a zero byte, as UTF-16 does; save it as UTF-8", path, lines.size()));
    }
  }
  return lines;
}

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents(text_file_bytes_max + 1, '\0');
  file.read(contents.data(), static_cast<std::streamsize>(contents.size()));
  if (file.good()) {
    throw std::runtime_error(fmt::format("{} is larger than {} bytes", path, text_file_bytes_max));
  }
  if (!file.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }
  contents.resize(static_cast<size_t>(file.gcount()));
  return contents;
}

std::string read_text(const std::string& path) {
  return text_in(read_file(path), path);
}

std::string text_in(std::string_view contents, const std::string& name) {
  if (contents.size() > text_file_bytes_max) {
    throw std::runtime_error(fmt::format("{} is larger than {} bytes", name, text_file_bytes_max));
  }
  return fmt::format("{}\n", fmt::join(split_lines(contents, name), "\n"));
}

std::vector<Line> read_lines(const std::string& path) {
  std::vector<Line> lines;
  size_t number = 0;
  for (const std::string& line : split_lines(read_file(path), path)) {
    ++number;
    if (const std::string_view text = trim(line); !text.empty() && !text.starts_with('#')) {
      lines.push_back({fmt::format("{}:{}", path, number), std::string(text)});
    }
  }
  return lines;
}

}  // namespace saekin::server
