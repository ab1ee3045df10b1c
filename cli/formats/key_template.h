#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace saekin::cli {

// Makes a record's key from text such as user::%id%. %FIELD% stands for a field, whose name has a
// dot before each nested name. #MONO_INCR# counts the records from 1, and #MONO_INCR[N]# from N.
// %% and ## stand for % and #.
class KeyTemplate {
 public:
  // Throws std::runtime_error if the text is not valid, or would give every record the same key.
  explicit KeyTemplate(std::string_view text);

  // `record` must be a valid JSON object, and `index` counts from 0. Throws BadRecord.
  std::string key_for(std::string_view record, uint64_t index) const;
  // Returns a key with 1 for each variable part, which shows what rule the keys will match.
  std::string example() const;
  std::vector<std::string> fields() const;

 private:
  struct Part {
    enum class Kind : uint8_t { text, field, counter };

    Kind kind;
    std::string text{};  // For a field, this is its name.
    uint64_t start = 0;
  };

  static Part counter_in(std::string_view name);

  std::vector<Part> parts_;
};

}  // namespace saekin::cli
