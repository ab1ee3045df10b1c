#include "cli/local/output_file.h"

#include <cstdio>

#include "cli/local/terminal.h"

namespace saekin::cli {

OutputFile::OutputFile(const std::string& path) {
  if (path == "-") {
    return;
  }
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    file_ = File::open_to_write(path);
  } else {
    destination_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    file_ = File::create_unique(destination_.string() + ".partial-");
  }
}

OutputFile::~OutputFile() {
  if (!destination_.empty()) {
    std::remove(file_->name().c_str());
  }
}

void OutputFile::write_line(std::string_view line) {
  if (!file_) {
    return print_line(line);
  }
  file_->write(line);
  file_->write("\n");
}

void OutputFile::commit() {
  if (destination_.empty()) {
    return file_ ? file_->flush() : flush_output();
  }
  file_->sync();
  std::filesystem::rename(file_->name(), destination_);
  const std::filesystem::path folder = destination_.parent_path();
  destination_.clear();
  File::open_to_read(folder).sync();
}

}  // namespace saekin::cli
