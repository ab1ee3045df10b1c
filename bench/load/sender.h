#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "bench/load/settings.h"
#include "protocol/binary/frame.h"
#include "protocol/buffer.h"

namespace saekin::load {

// Workloads use the binary protocol's types, whichever protocol is actually sent.
using protocol::binary::Frame;
using protocol::binary::Opcode;
using protocol::binary::Status;

// Encodes one connection's requests, and numbers them.
class Sender {
 public:
  explicit Sender(Dialect dialect, const std::string& key_prefix = "")
      : dialect_(dialect), prefix_bytes_(key_prefix.size()), key_(key_prefix) {}

  void get(std::string_view key);
  // Sends a multiget, which counts as one request with the opcode `noop`. Meta uses the text form.
  void get_many(std::span<const std::string> keys);
  void remove(std::string_view key);
  void set(std::string_view key, std::string_view value) { store(Opcode::set, key, value); }
  void add(std::string_view key, std::string_view value) { store(Opcode::add, key, value); }
  void append(std::string_view key, std::string_view value) { store(Opcode::append, key, value); }
  // These two create a missing counter with the value `initial`.
  void count(Opcode opcode, std::string_view key, uint64_t delta, uint64_t initial);
  void increment(std::string_view key, uint64_t initial) {
    count(Opcode::increment, key, 1, initial);
  }
  // replace() requires the binary protocol. replace_at() requires Couchbase's dialect of it.
  void replace(std::string_view key, std::string_view value, uint64_t cas);
  void replace_at(std::string_view key, std::string_view path, std::string_view value);

  protocol::Buffer& output() { return output_; }
  Opcode last_opcode() const { return last_opcode_; }
  uint32_t last_opaque() const { return last_opaque_; }

 private:
  void store(Opcode opcode, std::string_view key, std::string_view value);
  void begin(Opcode opcode);
  void send_frame(std::string_view extras, std::string_view key, std::string_view value = {},
                  uint64_t cas = 0);

  const Dialect dialect_;
  const size_t prefix_bytes_;
  std::string key_;  // This holds the id of a collection, and then the last key.
  protocol::Buffer output_;
  Opcode last_opcode_ = Opcode::noop;
  uint32_t last_opaque_ = 0;
};

}  // namespace saekin::load
