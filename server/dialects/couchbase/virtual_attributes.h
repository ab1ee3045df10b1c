// The attributes that the server computes, whose names start with $, and the macros that copy such
// facts into an extended attribute.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/dialects/context.h"
#include "storage/edit.h"

namespace saekin::server::couchbase {

// Returns an object whose only member is the attribute that `path` starts with, or nothing if there
// is no virtual attribute of that name.
std::optional<storage::json::Body> virtual_attribute(std::string_view name, std::string_view path,
                                                     const storage::Key& key,
                                                     const storage::Document& document,
                                                     Context& context);

// A macro is given with its quotes.
bool is_macro(std::string_view text);
// Returns an empty string if the macro names a field that $document does not have.
std::string expand_macro(std::string_view macro, const storage::Edit::MacroInputs& inputs,
                         const Context& context);

}  // namespace saekin::server::couchbase
