#pragma once

#include <optional>
#include <string>
#include <utility>

#include "storage/json/operations.h"

namespace saekin::storage::json {

// A value, to be read and edited by path if it turns out to be JSON. An edit leaves every byte
// outside its path as it was, and one that fails changes nothing.
class Body {
 public:
  explicit Body(std::string text, bool is_known_valid = false)
      : text_(std::move(text)),
        validity_(is_known_valid ? std::optional(Fault::none) : std::nullopt) {}
  // An empty object or array, as suits the first mutation of a new document.
  static Body empty_for(const Mutation& first);

  const std::string& text() const { return text_; }
  bool is_json() const { return validity() != Fault::not_json; }
  bool is_known_valid() const { return validity_ == Fault::none; }

  Answer answer(const Query& query) const;
  Answer apply(const Mutation& mutation);

 private:
  Fault validity() const;

  std::string text_;
  mutable std::optional<Fault> validity_;  // judged when first needed
};

}  // namespace saekin::storage::json
