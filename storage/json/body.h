#pragma once

#include <optional>
#include <string>
#include <utility>

#include "storage/json/operations.h"

namespace saekin::storage::json {

// An item's value, which can be read and edited by path if it is JSON. An edit does not change any
// byte outside its path, and a failed edit changes nothing.
class Body {
 public:
  explicit Body(std::string text, bool is_known_valid = false)
      : text_(std::move(text)),
        validity_(is_known_valid ? std::optional(Fault::none) : std::nullopt) {}
  // Returns the initial body of a new document: an empty array or an empty object, depending on the
  // path of the first mutation.
  static Body empty_for(const Mutation& first);

  const std::string& text() const { return text_; }
  bool is_json() const { return validity() != Fault::not_json; }
  bool is_known_valid() const { return validity_ == Fault::none; }

  Answer answer(const Query& query) const;
  bool has(std::string_view path) const {
    return answer({Query::Kind::exists, path}).fault == Fault::none;
  }
  // Returns nothing unless the path leads to a string.
  std::optional<std::string> string_at(std::string_view path) const;
  Answer apply(const Mutation& mutation);

 private:
  Fault validity() const;

  std::string text_;
  // The text is validated on first use, and the result is cached here.
  mutable std::optional<Fault> validity_;
};

}  // namespace saekin::storage::json
