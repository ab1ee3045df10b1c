#pragma once

#include <string_view>

namespace saekin::server {

// Returns the slow log's name for a command that both binary dialects have, or "other".
template <typename Command>
std::string_view common_name_of(Command command) {
  switch (command) {
    case Command::get:
      return "get";
    case Command::get_and_touch:
      return "gat";
    case Command::touch:
      return "touch";
    case Command::set:
      return "set";
    case Command::add:
      return "add";
    case Command::replace:
      return "replace";
    case Command::append:
      return "append";
    case Command::prepend:
      return "prepend";
    case Command::remove:
      return "delete";
    case Command::increment:
      return "incr";
    case Command::decrement:
      return "decr";
    case Command::stat:
      return "stats";
    default:
      return "other";
  }
}

}  // namespace saekin::server
