// Every option, once. The command line, the environment and the config file all read this.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/setup/options.h"

namespace saekin::server {

struct Option {
  // Throws std::invalid_argument. A switch is given "true" unless it is spelled otherwise.
  using Apply = void (*)(Options&, std::string_view value);

  std::string_view letter;
  std::string_view name;        // the long flag, without its dashes
  std::string_view value_name;  // empty for a switch
  std::string_view help;        // empty for one that is only there because memcached has it
  Apply apply;                  // null for one that is accepted and has no effect

  bool is_switch() const { return value_name.empty(); }
};

std::span<const Option> all_options();

// Null if there is none. Letter case does not matter, nor whether words are joined by - or _.
const Option* find_option(std::string_view name);

// One use of an option.
struct Setting {
  const Option* option;
  std::string value;
  std::string origin;  // to begin a message with: a flag, a variable, or a file and line
};

}  // namespace saekin::server
