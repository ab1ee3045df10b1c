#include "storage/batch/steps.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <span>

#include "storage/base/numbers.h"
#include "storage/json/text.h"
#include "storage/json/validity.h"

namespace saekin::storage {
namespace {

using Verb = Step::Verb;

// The members that a step can have. The verbs come first, in the order of Step::Verb.
enum class Name : uint8_t {
  cas = 8,
  value,
  text,
  base64,
  flags,
  ttl,
  by,
  initial,
  min,
  max,
  exists
};
constexpr auto member_names = std::to_array<std::string_view>(
    {"set", "add", "replace", "delete", "incr", "decr", "check", "get", "cas", "value", "text",
     "base64", "flags", "ttl", "by", "initial", "min", "max", "exists"});
constexpr auto verb_count = static_cast<size_t>(Name::cas);

bool takes(const Step& step, Name option) {
  if (option == Name::cas) {
    return step.verb == Verb::set || step.verb == Verb::replace || step.verb == Verb::remove ||
           step.verb == Verb::check;
  }
  if (option <= Name::ttl) {
    return step.stores_value();
  }
  return option <= Name::max ? step.verb == Verb::incr || step.verb == Verb::decr
                             : step.verb == Verb::check;
}

template <typename Number>
bool read_whole_number(std::string_view text, Number& number) {
  const std::optional<Number> found = number_in<Number>(text);
  number = found.value_or(0);
  return found.has_value();
}

std::optional<std::string> string_in(std::string_view json) {
  return json.front() == '"' ? json::unescape(json.substr(1, json.size() - 2)) : std::nullopt;
}

size_t index_of_name(const json::Member& member) {
  const auto* found = std::ranges::find(member_names, member.name_spelling);
  if (found == member_names.end()) {  // The name may have an escape.
    found = std::ranges::find_if(member_names, [&](auto name) { return member.is_named(name); });
  }
  return static_cast<size_t>(found - member_names.begin());
}

// Reads one step. Each member returns a description of the mistake, if there is one.
class StepParser {
 public:
  using Mistake = std::optional<std::string>;

  StepParser(const Clock& clock, Step& step) : clock_(clock), step_(step) {}

  // The step starts at `at`, which is then moved to its end.
  Mistake parse(std::string_view text, size_t& at) {
    if (text[at] != '{') {
      return R"(a step must be an object, such as {"get": "KEY"})";
    }
    if (Mistake mistake = collect_members(text, at)) {
      return mistake;
    }
    if (Mistake mistake = read_verb()) {
      return mistake;
    }
    for (size_t index = verb_count; index < values_.size(); ++index) {
      if (Mistake mistake =
              values_[index].empty() ? Mistake() : read_option(static_cast<Name>(index))) {
        return mistake;
      }
    }
    return check_combination();
  }

 private:
  bool has(Name option) const { return !values_[static_cast<size_t>(option)].empty(); }
  std::string verb_name() const {
    return std::string(member_names[static_cast<size_t>(step_.verb)]);
  }

  Mistake collect_members(std::string_view text, size_t& at) {
    json::Member member = json::first_member(text, at);
    while (member.exists) {
      const size_t index = index_of_name(member);
      if (index == values_.size()) {
        const std::string name = json::unescape(member.name_spelling).value_or("");
        const bool is_short = name.size() <= key_bytes_max;
        return "a step has no member " + (is_short ? '"' + name + '"' : "with so long a name");
      }
      if (!values_[index].empty()) {
        return "the member " + std::string(member_names[index]) + " is repeated";
      }
      values_[index] = json::value_at(text, member.value);
      member = json::member_after(text, member, member.value + values_[index].size());
    }
    at = member.start + 1;
    return std::nullopt;
  }

  Mistake read_verb() {
    const auto verbs = std::span(values_).first(verb_count);
    const auto is_given = [](std::string_view value) { return !value.empty(); };
    if (std::ranges::count_if(verbs, is_given) != 1) {
      return "a step needs exactly one of set, add, replace, delete, incr, decr, check and get";
    }
    const auto verb = std::ranges::find_if(verbs, is_given);
    step_.verb = static_cast<Verb>(verb - verbs.begin());
    step_.key = string_in(*verb).value_or("");
    const bool is_valid = !step_.key.empty() && step_.key.size() <= key_bytes_max;
    return is_valid ? Mistake()
                    : "the key of " + verb_name() + " must be a string of 1 to 250 bytes";
  }

  Mistake read_option(Name option) {
    const std::string_view name = member_names[static_cast<size_t>(option)];
    if (!takes(step_, option)) {
      return verb_name().append(" takes no ").append(name);
    }
    const char* const expected = store_option(option, values_[static_cast<size_t>(option)]);
    return expected != nullptr ? std::string(name) + " must be " + expected : Mistake();
  }

  // Returns what the value should have been, or null if it is valid.
  const char* store_option(Name option, std::string_view json) {
    const auto count = [&](uint64_t& number) {
      return read_whole_number(json, number) ? nullptr : "a whole number from 0 to 2^64 - 1";
    };
    switch (option) {
      case Name::cas:
        return read_whole_number(string_in(json).value_or(""), step_.cas.emplace())
                   ? nullptr
                   : "a string of digits, such as \"17\"";
      case Name::value:
        step_.json_value = json;
        return nullptr;
      case Name::text:
      case Name::base64:
        return store_bytes(json, option == Name::base64);
      case Name::flags:
        return read_whole_number(json, step_.flags) ? nullptr : "a whole number from 0 to 2^32 - 1";
      case Name::ttl:
        return store_lifetime(json);
      case Name::by:
        return count(step_.by);
      case Name::initial:
        return count(step_.initial.emplace());
      case Name::min:
        return count(step_.min);
      case Name::max:
        return count(step_.max);
      case Name::exists:
        step_.exists = json == "true";
        break;
    }
    return json == "true" || json == "false" ? nullptr : "true or false";
  }

  const char* store_bytes(std::string_view json, bool is_base64) {
    std::optional<std::string> text = string_in(json);
    if (!is_base64) {
      step_.decoded_value = text.value_or("");
      return text ? nullptr : "a string of whole characters";
    }
    return text && absl::Base64Unescape(*text, &step_.decoded_value) ? nullptr
                                                                     : "a string in base64";
  }

  // As in a text command, a negative lifetime has already ended.
  const char* store_lifetime(std::string_view json) {
    int64_t seconds = 0;
    if (!read_whole_number(json, seconds) || seconds > std::numeric_limits<uint32_t>::max()) {
      return "a whole number of seconds, or a Unix time";
    }
    step_.expiry = seconds < 0 ? 0 : clock_.expiry_after(static_cast<uint32_t>(seconds));
    return nullptr;
  }

  Mistake check_combination() const {
    const std::array values{has(Name::value), has(Name::text), has(Name::base64)};
    if (step_.stores_value() && std::ranges::count(values, true) != 1) {
      return verb_name() + " needs exactly one of value, text and base64";
    }
    if (step_.verb == Verb::check && has(Name::exists) == has(Name::cas)) {
      return "check needs exactly one of exists and cas";
    }
    return step_.min > step_.max ? "min is above max" : Mistake();
  }

  const Clock& clock_;
  Step& step_;
  std::array<std::string_view, member_names.size()> values_{};  // A missing one is empty.
};

// Returns the offset of the array of steps, if that is the first member of the text.
std::optional<size_t> find_steps(std::string_view text, json::Member& member) {
  const size_t start = json::skip_blanks(text, 0);
  if (text[start] != '{') {
    return std::nullopt;
  }
  member = json::first_member(text, start);
  const bool is_array = member.exists && member.is_named("steps") && text[member.value] == '[';
  return is_array ? std::optional(member.value) : std::nullopt;
}

BatchFailure invalid_batch(std::string why) {
  return {Outcome::invalid, std::nullopt, std::move(why)};
}

}  // namespace

[[gnu::flatten]] std::optional<BatchFailure> parse_steps(std::string_view text, const Clock& clock,
                                                         std::vector<Step>& steps) {
  constexpr const char* wrong_shape = R"(a batch must be {"steps": [...]}, with no other member)";
  if (const json::Fault fault = json::validate_with_any_number(text); fault != json::Fault::none) {
    return invalid_batch(
        fault == json::Fault::document_too_deep
            ? "the batch is nested over 1024 deep"
            : "the batch is not JSON; turn off the client's serialisation and compression");
  }
  json::Member only_member;
  const std::optional<size_t> array = find_steps(text, only_member);
  if (!array) {
    return invalid_batch(wrong_shape);
  }

  json::Member element = json::first_member(text, *array);
  while (element.exists) {
    if (steps.size() == steps_per_batch_max) {
      return BatchFailure{Outcome::too_large, std::nullopt, "a batch has at most 128 steps"};
    }
    size_t at = element.value;
    if (StepParser::Mistake mistake = StepParser(clock, steps.emplace_back()).parse(text, at)) {
      return BatchFailure{Outcome::invalid, steps.size() - 1, std::move(*mistake)};
    }
    element = json::member_after(text, element, at);
  }
  if (json::member_after(text, only_member, element.start + 1).exists) {
    return invalid_batch(wrong_shape);
  }
  return steps.empty() ? std::optional(invalid_batch("a batch needs a step")) : std::nullopt;
}

}  // namespace saekin::storage
