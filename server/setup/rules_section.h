#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace saekin::server {

using TomlText = toml::value<std::string>;

[[noreturn]] inline void fail_at(const toml::source_region& where, std::string_view cause) {
  throw std::runtime_error(fmt::format("{}:{}: {}", *where.path, where.begin.line, cause));
}

// `text` is the contents of the file at `path`.
inline toml::table parse_toml(std::string_view text, const std::string& path) {
  try {
    return toml::parse(text, std::string_view(path));
  } catch (const toml::parse_error& error) {
    fail_at(error.source(), error.description());
  }
}

// One TOML table of the rules file or the rights file. Every member throws std::runtime_error, with
// the line, if the table has a mistake.
class Section {
 public:
  Section(const toml::table& table, std::string_view title,
          const std::vector<std::string_view>& names)
      : table_(table), title_(title) {
    for (const auto& [name, node] : table) {
      if (std::ranges::find(names, name.str()) == names.end()) {
        fail_at(name.source(), fmt::format("{} has no setting {:?}; it takes {}", title, name.str(),
                                           fmt::join(names, ", ")));
      }
    }
  }

  const toml::source_region& source() const { return table_.source(); }

  // Returns null if the table does not have this setting.
  template <typename T>
  auto find(std::string_view name, std::string_view expected) const {
    const toml::node* const node = table_.get(name);
    if (node != nullptr && !node->is<T>()) {
      fail_at(node->source(), fmt::format("{} must be {}", name, expected));
    }
    return table_.get_as<T>(name);
  }

  const TomlText* find_text(std::string_view name) const {
    return find<std::string>(name, "text in quotes");
  }

  const TomlText& text(std::string_view name) const {
    if (find_text(name) == nullptr) {
      fail_at(table_.source(), fmt::format("{} needs a {}", title_, name));
    }
    return *find_text(name);
  }

  bool is_on(std::string_view name) const {
    const auto* const value = find<bool>(name, "true or false");
    return value != nullptr && value->get();
  }

  // For a setting that is one of two words, returns whether it is the one that is not the default.
  bool chooses(std::string_view name, std::string_view word, std::string_view default_word) const {
    const TomlText* const value = find_text(name);
    if (value != nullptr && value->get() != word && value->get() != default_word) {
      fail_at(value->source(), fmt::format(R"({} must be "{}" or "{}")", name, word, default_word));
    }
    return value != nullptr && value->get() == word;
  }

  template <typename T>
  auto elements(std::string_view name, std::string_view expected) const {
    std::vector<decltype(table_.get_as<T>(name))> elements;
    if (const toml::array* const array = find<toml::array>(name, expected)) {
      for (const toml::node& node : *array) {
        if (!node.is<T>()) {
          fail_at(node.source(), fmt::format("{} must be {}", name, expected));
        }
        elements.push_back(node.as<T>());
      }
    }
    return elements;
  }

 private:
  const toml::table& table_;
  std::string_view title_;
};

}  // namespace saekin::server
