#include "storage/schema/page_options.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <span>

#include "storage/base/numbers.h"
#include "storage/base/unicode.h"
#include "storage/schema/field_text.h"
#include "storage/schema/page_key.h"
#include "storage/schema/sort_keys.h"

namespace saekin::storage {
namespace {

constexpr size_t default_limit = 100;

// A ranking takes only the first four.
constexpr auto option_names =
    std::to_array<const char*>({"limit", "desc", "from", "to", "starts", "records"});
constexpr size_t ranking_option_count = 4;

std::optional<std::string> sort_key_of_number(std::string_view text) {
  if (const auto number = number_in<int64_t>(text)) {
    return sort_key_of(*number);
  }
  if (const auto number = number_in<uint64_t>(text)) {
    return sort_key_of(*number);
  }
  const auto number = number_in<double>(text);
  return number && std::isfinite(*number) ? std::optional(sort_key_of(*number)) : std::nullopt;
}

// Each member that reads returns a description of the mistake, or the empty string.
class OptionReader {
 public:
  OptionReader(const Rule& rule, PageQuery& query)
      : record_(*rule.record), index_(*rule.index), view_(index_.view()), query_(query) {}

  std::string read(std::string_view option) {
    const size_t equals = option.find('=');
    const bool has_value = equals != std::string_view::npos;
    const std::optional<std::string> name = percent_decode(option.substr(0, equals));
    const std::optional<std::string> value =
        percent_decode(has_value ? option.substr(equals + 1) : "");
    if (!name || !value) {
      return std::string(percent_mistake);
    }
    if (!is_utf8(*name) || !is_utf8(*value)) {
      return "an option must be UTF-8";
    }

    const auto names = std::span(option_names)
                           .first(view_ != nullptr ? option_names.size() : ranking_option_count);
    const auto found = std::find(names.begin(), names.end(), *name);
    if (found == names.end()) {
      return absl::StrCat("unknown option ", *name, "; the options are ",
                          absl::StrJoin(names, ", "));
    }
    const auto number = static_cast<size_t>(found - names.begin());
    if (seen_[number]) {
      return absl::StrCat("the option ", *name, " is given twice");
    }
    seen_.set(number);
    if (const bool is_switch = name == "desc" || name == "records"; is_switch == has_value) {
      return *name + (is_switch ? " takes no value" : " needs = and a value");
    }
    return apply(*name, *value);
  }

 private:
  std::string apply(const std::string& name, const std::string& value) {
    if (name == "desc") {
      query_.range.is_descending = true;
    } else if (name == "records") {
      query_.wants_records = true;
    } else if (name == "limit") {
      query_.limit = number_in<size_t>(value).value_or(0);
      if (query_.limit == 0 || query_.limit > page_entries_max) {
        return "limit must be a number from 1 to 1000";
      }
    } else {
      return apply_bound(name, value);
    }
    return "";
  }

  std::string apply_bound(const std::string& name, const std::string& value) {
    const bool is_text = orders_texts() || (orders_ids() && !record_.has_digit_ids);
    const std::string bound = orders_texts() ? normalised(value, name == "starts") : value;
    if (bound.size() > order_text_bytes_max) {
      return name + " has at most 40 bytes";
    }
    MemberRange& range = query_.range;
    if (name == "starts") {
      if (!is_text) {
        return "starts needs a view that is ordered by text; use from and to";
      }
      const std::string start = orders_texts() ? start_of_sort_key(bound) : bound;
      range.start_at(start);
      range.end_after_prefix(start);
      return "";
    }

    const std::optional<std::string> sort_key = sort_key_of_bound(bound);
    if (!sort_key) {
      const bool takes_floats = view_ != nullptr && view_->orders_numbers;
      return name + (takes_floats ? " must be a number" : " must be a whole number");
    }
    if (name == "from") {
      range.start_at(*sort_key);
    } else if (is_text && orders_ids()) {
      range.end_before(*sort_key + '\0');  // Other ids can start with this one.
    } else {
      range.end_after_prefix(*sort_key);
    }
    return "";
  }

  // A blank at the end of a prefix is not at the end of the text, so it is never trimmed.
  std::string normalised(const std::string& text, bool is_prefix) const {
    const bool has_no_trim = is_prefix && !index_.digits_only;
    return (has_no_trim ? normalise(text, index_.ignore_case) : normalise_text(text, index_))
        .value();
  }

  std::optional<std::string> sort_key_of_bound(const std::string& bound) const {
    if (view_ == nullptr) {
      absl::int128 sum = 0;
      return absl::SimpleAtoi(bound, &sum) ? std::optional(sort_key_of_sum(sum)) : std::nullopt;
    }
    if (orders_ids()) {
      const bool is_valid = !record_.has_digit_ids || is_digit_id(bound);
      return is_valid ? std::optional(sort_key_of_id(bound, record_)) : std::nullopt;
    }
    return orders_texts() ? sort_key_of_text(bound) : sort_key_of_number(bound);
  }

  bool orders_ids() const { return view_ != nullptr && view_->order.empty(); }
  bool orders_texts() const { return view_ != nullptr && !orders_ids() && !view_->orders_numbers; }

  const RecordSchema& record_;
  const IndexSchema& index_;
  const ViewSchema* const view_;  // This is null for a ranking.
  PageQuery& query_;
  std::bitset<option_names.size()> seen_;
};

}  // namespace

void read_page_options(std::string_view options, const Rule& rule, PageQuery& query) {
  query.limit = default_limit;
  OptionReader reader(rule, query);
  while (!options.empty() && query.mistake.empty()) {
    const std::string_view option = options.substr(0, options.find('&'));
    options.remove_prefix(std::min(options.size(), option.size() + 1));
    query.mistake = option.empty() ? "" : reader.read(option);
  }
}

}  // namespace saekin::storage
