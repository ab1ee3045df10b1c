// Compares earlier rules with new ones, at a start or during a change of the rules. Both are first
// described as lines of text, one for each guarantee.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/schema/schema.h"

namespace saekin::storage {

// Returns the lines in byte order. Format version 1 stores these lines, so they must not change.
// Views and totals have none, because they guarantee nothing about the stored items.
std::vector<std::string> describe_rules(const Schema& schema);

// Returns the lines of `before` that `now` lacks. A kept prefix is not lost if any rule of `now`
// has a prefix that covers it, and an index is not lost if it only drops its conditions.
std::vector<std::string> lost_rules(std::span<const std::string> before, const Schema& now);
// Returns a line for each reference that refused deletes before, and now cascades.
std::vector<std::string> lost_refusals(const Schema& before, const Schema& now);

// Returns the prefixes of the default collection's records that list their children.
std::vector<std::string> prefixes_with_children(std::span<const std::string> rules);
bool lists_children_of(std::span<const std::string> rules, const RecordSchema& record);

}  // namespace saekin::storage
