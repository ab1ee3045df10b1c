// Everything that the user sees passes through here, so that data cannot control a terminal.

#pragma once

#include <string>
#include <string_view>

namespace saekin::cli {

bool output_is_terminal();

// Escapes each byte of a control character or of invalid UTF-8 as \xNN.
std::string printable(std::string_view text);
// Does the same, but leaves newlines and tabs.
std::string printable_lines(std::string_view text);

// These write to standard output, and throw if that fails.
void print_exactly(std::string_view bytes);
// The line is escaped only on a terminal.
void print_line(std::string_view text);
void flush_output();

// Writes an escaped line to standard error.
void tell(std::string_view message);
// Shows a line on standard error. On a terminal, it replaces the last such line, and is erased by
// the next message.
void show_status(std::string_view status);
void erase_status();

}  // namespace saekin::cli
