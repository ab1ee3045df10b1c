#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/engine/document.h"
#include "storage/json/operations.h"
#include "storage/store.h"

namespace saekin::storage {

// Mutations of one item's JSON value and of its xattrs. Either all of them happen, or none does.
struct Edit {
  // A macro is a mutation of the xattrs whose value is first expanded.
  enum class Part : uint8_t { body, xattrs, macro };
  struct Step {
    json::Mutation mutation;
    Part part = Part::body;
  };
  // What a macro can stand for.
  struct MacroInputs {
    const Document& before;
    const json::Body& new_body;
    uint64_t new_cas;
  };

  std::span<const Step> steps;  // A path in the xattrs must start with a valid name.
  // This describes the write of the result. Its mode is set, add or replace, and its value is
  // unused.
  Write write;
  bool keeps_flags = true;
  bool removes_document = false;   // The edit ends as a delete does. No step may be for the body.
  bool sees_tombstone = false;     // A tombstone counts as an item, and stays a tombstone.
  bool creates_tombstone = false;  // If there is no item, the new one is a tombstone.
  // Returns the value that a macro stands for, or an empty string if there is none.
  std::function<std::string(std::string_view, const MacroInputs&)> expand{};
};

struct [[nodiscard]] Edited {
  Result result;
  // There is one for each step, unless a condition of the write has failed.
  std::vector<json::Answer> answers{};
  // If this is set, the outcome is `invalid`. A fault in the xattrs comes before one in the body.
  std::optional<size_t> failed_step{};
  // This says what the edit has left. It is also set if a tombstone has refused a body.
  bool is_tombstone = false;
  size_t bytes_read = 0;
};

// JSON is never parsed under a lock, so an edit is a read followed by a compare-and-swap, and the
// rules see an ordinary write. If other writes keep coming between the two, it returns `contended`.
Edited edit_item(Store& store, const Key& key, const Edit& edit, const Permit* permit = nullptr);

}  // namespace saekin::storage
