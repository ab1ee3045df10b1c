#pragma once

#include <unistd.h>

#include <fstream>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace saekin {

class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view contents) {
    close(mkstemp(path_.data()));
    std::ofstream(path_, std::ios::binary) << contents;
  }
  ~TemporaryFile() { unlink(path_.c_str()); }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_ = testing::TempDir() + "saekin-XXXXXX";
};

}  // namespace saekin
