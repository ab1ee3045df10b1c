#include "cli/formats/json_records.h"

#include <utility>

#include "cli/formats/json_members.h"
#include "cli/local/json_nesting.h"
#include "storage/base/unicode.h"

namespace saekin::cli {
namespace {

using OnObject = std::function<void(std::string_view text, uint64_t line)>;

std::string without_blanks(std::string_view json) {
  std::string compact;
  JsonNesting nesting;
  for (const char letter : json) {
    if (nesting.take(letter) || !is_blank_letter(letter)) {
      compact += letter;
    }
  }
  return compact;
}

// Finds the objects in an array, or in a series of objects with no array around them.
class ObjectSplitter {
 public:
  ObjectSplitter(const LineReader& lines, const OnObject& on_object)
      : lines_(lines), on_object_(on_object) {}

  void take(char letter) {
    if (object_.empty() && letter != '{') {
      return take_between_objects(letter);
    }
    if (object_.empty()) {
      first_line_ = lines_.number();
    } else if (object_.size() == record_bytes_max) {
      lines_.fail(first_line_, "this object is too large, or is not closed");
    }
    object_ += letter;
    nesting_.take(letter);
    if (nesting_.is_at_top()) {
      on_object_(object_, first_line_);
      object_.clear();
    }
  }

  void finish() const {
    if (!object_.empty()) {
      lines_.fail(first_line_, "this object is not closed");
    }
    if (is_in_array_) {
      lines_.fail(lines_.number(), "the array is not closed, so the file may have been cut short");
    }
  }

 private:
  void take_between_objects(char letter) {
    if (letter == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
    } else if (letter != ',' && !is_blank_letter(letter)) {
      lines_.fail(lines_.number(), "a JSON object should start here");
    }
  }

  const LineReader& lines_;
  const OnObject& on_object_;
  JsonNesting nesting_;
  std::string object_;
  uint64_t first_line_ = 0;
  bool is_in_array_ = false;
};

}  // namespace

void read_json_records(LineReader& lines, const KeyTemplate& keys, const ItemSink& sink) {
  std::optional<std::string_view> line = lines.next_with_text();
  const std::string_view start = storage::trim_white_space(line.value_or(""));
  const bool has_free_layout = start.starts_with('[') || start == "{";

  uint64_t count = 0;
  const OnObject add = [&](std::string_view text, uint64_t first_line) {
    const uint64_t index = count++;
    try {
      require_json_object(text);
      Item item{.key = keys.key_for(text, index),
                .value = has_free_layout ? without_blanks(text) : std::string(text),
                .line = first_line};
      sink.add(item);
    } catch (const BadRecord& fault) {
      sink.refuse(first_line, fault.what());
    }
  };

  ObjectSplitter splitter(lines, add);
  for (; line; line = lines.next_with_text()) {
    if (!has_free_layout) {
      add(storage::trim_white_space(*line), lines.number());
      continue;
    }
    for (const char letter : *line) {
      splitter.take(letter);
    }
    splitter.take('\n');
  }
  splitter.finish();
}

}  // namespace saekin::cli
