// Declares options to CLI11. An argument reaches its target as it was typed, with none
// of the library's conversions.

#pragma once

#include <functional>
#include <limits>
#include <stdexcept>
#include <string>

#include <CLI/CLI.hpp>

#include "cli/remote/collections.h"
#include "storage/base/numbers.h"

namespace saekin::cli {

using CLI::App;
using OnText = std::function<void(const std::string&)>;

inline CLI::Option* add_text(App& app, const std::string& name, const std::string& type,
                             const std::string& help, const OnText& on_text) {
  return app.add_option_function<std::string>(name, on_text, help)->type_name(type);
}

inline CLI::Option* add_text(App& app, const std::string& name, const std::string& type,
                             const std::string& help, std::string& target) {
  return add_text(app, name, type, help, [&target](const std::string& text) { target = text; });
}

// CLI11 would read 010 as an octal number.
template <typename Number>
Number decimal_number(const std::string& name, const std::string& text, Number min = 0) {
  const std::optional<Number> number = storage::number_in<Number>(text);
  if (!number || *number < min) {
    throw std::invalid_argument(name + " takes a whole number from " + std::to_string(min) +
                                " to " + std::to_string(std::numeric_limits<Number>::max()));
  }
  return *number;
}

template <typename Number, typename Target>
CLI::Option* add_number(App& app, const std::string& name, const std::string& help, Target& target,
                        Number min = 0) {
  return add_text(app, name, "N", help, [name, &target, min](const std::string& text) {
    target = Target(decimal_number<Number>(name, text, min));
  });
}

CLI::Option* add_collection(App& app, auto& collection,
                            const std::string& help = "Use this collection") {
  return add_text(app, "-c,--collection", "SCOPE.NAME", help,
                  [&collection](const std::string& text) { collection = collection_named(text); });
}

}  // namespace saekin::cli
