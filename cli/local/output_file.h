#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cli/local/file.h"

namespace saekin::cli {

// Writes lines to a file, which replaces an older one only when it is complete. Standard output,
// which is "-", and other files that are not regular are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  // Unless commit() has succeeded, this removes what was written.
  ~OutputFile();

  void write_line(std::string_view line);
  void commit();

 private:
  std::optional<File> file_;           // This is empty for standard output.
  std::filesystem::path destination_;  // This is empty unless file_ has yet to be renamed to it.
};

}  // namespace saekin::cli
