#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/setup/rules_section.h"
#include "storage/schema/schema.h"

namespace saekin::server {

// The keys that the rules have claimed so far in one collection. Each member that adds a claim
// returns its text, or throws std::runtime_error if that is not valid or could claim the same key
// as another.
class KeyClaims {
 public:
  explicit KeyClaims(std::string collection);

  std::string add_prefix(const TomlText& text);
  std::string add_key(const TomlText& text);
  // Records without a prefix claim the keys that start with a digit, or else all that have no
  // colon.
  void add_bare_ids(bool are_digits, const toml::source_region& source);
  // Claims one key, and the same key followed by options.
  std::string add_key_with_options(const TomlText& text);
  // Claims the keys of a view or a total that has a group. `target` is null unless the group is a
  // reference.
  std::string add_lookup_of_groups(const TomlText& text, const storage::RecordSchema* target);

  // Statistics list a rule under its name, so that must be unique too.
  void add_name(const std::string& name, const toml::source_region& source);

 private:
  enum class Shape : uint8_t { key, key_with_options, prefix, without_colon };

  struct Claim {
    std::string text;
    Shape shape;
    std::string start =
        text;             // Every claimed key starts with this, or with a digit if it is empty.
    bool has_id = false;  // The text has a placeholder after `start`.
    bool is_among_children = false;
    std::string origin{};

    bool covers(const Claim& other) const;
    bool overlaps(const Claim& other) const;
  };

  std::string add(Claim claim, const toml::source_region& source);

  const std::string collection_;
  std::vector<Claim> claims_;
  std::set<std::string> names_;
};

// Whether the text has a character that cannot be in a key of the text protocol.
bool has_blank_or_control(const std::string& text);

}  // namespace saekin::server
