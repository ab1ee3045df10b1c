// A sort key is a run of bytes whose byte order is the order of the value that it stands for. No
// sort key of a number, a text or a sum is the start of another, so an id can follow it.

#pragma once

#include <absl/numeric/int128.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/schema/schema.h"

namespace saekin::storage {

// Numbers of all three types share one order, in which no bit is lost. A double must be finite.
std::string sort_key_of(int64_t number);
std::string sort_key_of(uint64_t number);
std::string sort_key_of(double number);

// The text must be UTF-8. Only its first order_text_bytes_max bytes count.
std::string sort_key_of_text(std::string_view text);
// Returns what the sort key of every text with this start begins with.
std::string start_of_sort_key(std::string_view text);

// In a view, a member is the sort key of the record's order value, if any, and then that of its id.
std::string sort_key_of_id(std::string_view id, const RecordSchema& record);
struct ViewMember {
  std::string_view order;
  std::string_view id;
};
ViewMember split_member(std::string_view member, const ViewSchema& view,
                        const RecordSchema& record);

// In a ranking, a member is the sort key of a sum, and then the group.
std::string sort_key_of_sum(absl::int128 sum);
struct RankingMember {
  absl::int128 sum;
  std::string_view group;
};
RankingMember split_ranking_member(std::string_view member);

// Returns the name of a group's list in a view. A long group has a digest as its name, so that the
// key of a later page can hold it.
std::string list_of_group(std::string_view group);

}  // namespace saekin::storage
