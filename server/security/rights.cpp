#include "server/security/rights.h"

#include "server/setup/rules_section.h"
#include "server/setup/text_file.h"
#include "server/setup/values.h"

namespace saekin::server {
namespace {

std::string prefix_in(const TomlText& text) {
  if (text->empty() || text->size() > storage::key_bytes_max) {
    fail_at(text.source(), "a prefix takes 1 to 250 bytes");
  }
  if (text->ends_with('*')) {
    fail_at(text.source(), "a prefix is not a pattern; leave out the *");
  }
  return text.get();
}

storage::CollectionName collection_in(const TomlText& text) {
  const std::string unnamed(storage::default_name);
  const std::optional<storage::CollectionName> name =
      text.get() == unnamed + '.' + unnamed ? storage::CollectionName{unnamed, unnamed}
                                            : storage::CollectionName::parse(text.get());
  if (!name) {
    fail_at(text.source(), collection_name_form);
  }
  return *name;
}

// Returns nothing if the section does not have the setting.
template <typename Element>
std::optional<std::vector<Element>> list_in(const Section& section, std::string_view name,
                                            Element (*read)(const TomlText&)) {
  constexpr std::string_view form = "a list of texts in quotes";
  const toml::array* const list = section.find<toml::array>(name, form);
  if (list == nullptr) {
    return std::nullopt;
  }
  if (list->size() > Rights::list_size_max) {
    fail_at(list->source(), fmt::format("{} takes at most {}", name, Rights::list_size_max));
  }
  std::vector<Element> elements;
  for (const TomlText* const text : section.elements<std::string>(name, form)) {
    elements.push_back(read(*text));
  }
  return elements;
}

Rights rights_in(const toml::table& table) {
  const Section section(table, "[[user]]",
                        {"name", "read_only", "admin", "prefixes", "collections"});
  Rights rights{.user = section.text("name").get(),
                .origin = fmt::format("{}:{}", *table.source().path, table.source().begin.line),
                .is_read_only = section.is_on("read_only"),
                .is_administrator = section.is_on("admin"),
                .collections = list_in(section, "collections", collection_in)};
  if (auto prefixes = list_in(section, "prefixes", prefix_in)) {
    rights.prefixes = std::make_shared<storage::PrefixSet>(std::move(*prefixes));
  }
  if (rights.is_administrator && (rights.prefixes || rights.collections)) {
    fail_at(table.source(),
            "an administrator can read every key, so it takes no prefixes and no collections");
  }
  return rights;
}

}  // namespace

// An empty file is refused, because a file that was cut would give every user every right.
std::vector<Rights> read_rights_file(const std::string& path) {
  const toml::table file = parse_toml(read_text(path), path);
  const Section top(file, "the top of the file", {"user"});
  std::vector<Rights> all;
  for (const toml::table* const table : top.elements<toml::table>("user", "written [[user]]")) {
    all.push_back(rights_in(*table));
  }
  if (all.empty()) {
    throw std::runtime_error(path + " lists no [[user]]");
  }
  return all;
}

}  // namespace saekin::server
