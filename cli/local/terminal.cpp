#include "cli/local/terminal.h"

#include <unistd.h>
#include <utf8proc.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>

namespace saekin::cli {
namespace {

bool status_is_shown = false;

bool controls_terminal(utf8proc_int32_t code) {
  const bool changes_direction =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return changes_direction || utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
}

std::string escape_controls(std::string_view text, std::string_view exceptions) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    const std::string_view character = text.substr(0, size > 0 ? static_cast<size_t>(size) : 1);
    const bool is_exception = exceptions.find(character) != std::string_view::npos;
    if (size > 0 && (is_exception || !controls_terminal(code))) {
      shown += character;
    } else {
      for (const char byte : character) {
        shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

void require_written(bool is_written) {
  if (!is_written) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

}  // namespace

bool output_is_terminal() {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  return is_terminal;
}

std::string printable(std::string_view text) {
  return escape_controls(text, "");
}

std::string printable_lines(std::string_view text) {
  return escape_controls(text, "\n\t");
}

void print_exactly(std::string_view bytes) {
  erase_status();
  require_written(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stdout) == 1);
}

void print_line(std::string_view text) {
  print_exactly((output_is_terminal() ? printable(text) : std::string(text)) + '\n');
}

void flush_output() {
  require_written(std::fflush(stdout) == 0);
}

void tell(std::string_view message) {
  erase_status();
  std::fflush(stdout);
  std::fputs((printable(message) + '\n').c_str(), stderr);
}

void show_status(std::string_view status) {
  if (isatty(STDERR_FILENO) != 1) {
    return tell(status);
  }
  erase_status();
  std::fputs(printable(status).c_str(), stderr);
  status_is_shown = true;
}

void erase_status() {
  if (std::exchange(status_is_shown, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

}  // namespace saekin::cli
