#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/binary/frame.h"
#include "protocol/buffer.h"

namespace saekin::load {

using protocol::binary::Frame;
using protocol::binary::Opcode;
using protocol::binary::Status;

// Encodes one connection's requests, numbering them in their opaque field.
class Sender {
 public:
  void get(std::string_view key) { send({.opcode = Opcode::get, .key = key}); }
  void set(std::string_view key, std::string_view value) { store(Opcode::set, key, value); }
  void add(std::string_view key, std::string_view value) { store(Opcode::add, key, value); }
  void append(std::string_view key, std::string_view value) {
    send({.opcode = Opcode::append, .key = key, .value = value});
  }
  // Adds one, or creates the counter as `initial`.
  void increment(std::string_view key, uint64_t initial);

  protocol::Buffer& output() { return output_; }
  Opcode last_opcode() const { return last_opcode_; }
  uint32_t last_opaque() const { return last_opaque_; }

 private:
  void store(Opcode opcode, std::string_view key, std::string_view value);
  void send(Frame frame);

  protocol::Buffer output_;
  Opcode last_opcode_ = Opcode::noop;
  uint32_t last_opaque_ = 0;
};

}  // namespace saekin::load
