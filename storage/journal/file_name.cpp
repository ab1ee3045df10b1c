#include "storage/journal/file_name.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>

namespace saekin::storage {

std::optional<FileName> FileName::parse(std::string_view text) {
  uint64_t generation = 0;
  std::from_chars(text.data(), text.data() + text.size(), generation);
  for (const Kind kind : {Kind::journal, Kind::snapshot}) {
    const FileName name{generation, kind, text.ends_with(".partial")};
    if (name.text() == text) {
      return name;
    }
  }
  return std::nullopt;
}

std::string FileName::text() const {
  return absl::StrCat(absl::Dec(generation, absl::kZeroPad8),
                      kind == Kind::journal ? ".journal" : ".snapshot",
                      is_partial ? ".partial" : "");
}

std::vector<FileName> list_data_files(const Folder& folder) {
  std::vector<FileName> files;
  for (const std::string& text : folder.names()) {
    if (const std::optional<FileName> name = FileName::parse(text)) {
      files.push_back(*name);
    }
  }
  std::ranges::sort(files, {}, &FileName::generation);
  return files;
}

}  // namespace saekin::storage
