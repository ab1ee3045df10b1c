#pragma once

#include <string>

namespace saekin::server {

// Goes into the background in two steps, so that whoever started the server learns whether it came
// up: from the exit status, and from the error on the terminal if it did not.
class Daemon {
 public:
  // Returns only in a new process. Call it before there are threads.
  Daemon();
  ~Daemon();
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  // Lets the first process exit with 0, and lets go of its input and output.
  void detach(bool keeps_log) const;

 private:
  int to_parent_ = -1;
};

// Holds the process id for as long as it lives. As in memcached, failing to is only a warning.
class PidFile {
 public:
  explicit PidFile(std::string path);
  ~PidFile();
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;

 private:
  std::string path_;  // empty if it could not be written
};

}  // namespace saekin::server
