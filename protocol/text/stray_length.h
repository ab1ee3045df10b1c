// A client that lets a key be empty or hold a space still sends its data, and so does one that adds
// or omits a word. These find the length in such a line, so that the data is not run as commands.

#pragma once

#include <string_view>

namespace saekin::protocol::text {

struct StrayLength {
  std::string_view word{};   // empty if the line names none
  bool is_doubtful = false;  // it could as well be another word
  bool noreply = false;
};

// These take what follows the command's name.
StrayLength find_classic_length(std::string_view line, bool is_cas);
StrayLength find_meta_length(std::string_view line);

}  // namespace saekin::protocol::text
