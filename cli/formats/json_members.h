#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/formats/item_sink.h"
#include "storage/base/numbers.h"

namespace saekin::cli {

// Throws BadRecord unless the text is one valid JSON object.
void require_json_object(std::string_view text);

// The members of a JSON object, which a reader takes one by one. The text must outlive this. Every
// member function throws BadRecord if the object is not as expected.
class JsonMembers {
 public:
  explicit JsonMembers(std::string_view text);

  // Each of these returns nothing if there is no such member. take() returns its exact bytes.
  std::optional<std::string_view> take(std::string_view name);
  std::optional<std::string> take_text(std::string_view name);
  template <typename Number>
  std::optional<Number> take_number(std::string_view name) {
    const std::optional<std::string_view> value = take(name);
    const std::optional<Number> number = storage::number_in<Number>(value.value_or(""));
    if (value && !number) {
      throw BadRecord('"' + std::string(name) + "\" is not a whole number in its range");
    }
    return number;
  }

  void require_all_taken() const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> members_;
};

}  // namespace saekin::cli
