#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace saekin::cli {

// Lays out the help so that help2man can make the manual page from --help-all.
class HelpFormat final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string type = option->get_type_name();
    return type.empty() ? "" : ' ' + type;
  }

  std::string make_expanded(const CLI::App* command) const override {
    std::string text;
    for (const CLI::App* const inner : command->get_subcommands({})) {
      text += (text.empty() ? "" : "\n") + make_expanded(inner);
    }
    if (!text.empty()) {
      return text;
    }
    std::string title = full_name_of(command);
    for (const CLI::Option* const option : command->get_options()) {
      if (option->get_positional()) {
        title += ' ' + make_option_usage(option);
      }
      if (option != command->get_help_ptr() && option != command->get_help_all_ptr()) {
        text += make_option(option, option->get_positional());
      }
    }
    return '\n' + title + ":\n  " + command->get_description() + ".\n\n" + text;
  }

 private:
  static std::string full_name_of(const CLI::App* command) {
    const CLI::App* const parent = command->get_parent();
    return (parent != nullptr ? full_name_of(parent) + ' ' : "") + command->get_name();
  }
};

}  // namespace saekin::cli
