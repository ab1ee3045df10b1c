#include "bench/load/sender.h"

#include <array>

#include "protocol/big_endian.h"

namespace saekin::load {

void Sender::increment(std::string_view key, uint64_t initial) {
  std::array<char, 20> extras{};  // delta, initial value, no expiry
  protocol::store_big_endian(extras.data(), uint64_t{1});
  protocol::store_big_endian(extras.data() + sizeof(uint64_t), initial);
  send({.opcode = Opcode::increment, .extras = {extras.data(), extras.size()}, .key = key});
}

void Sender::store(Opcode opcode, std::string_view key, std::string_view value) {
  constexpr std::array<char, 8> extras{};  // no flags, no expiry
  send({.opcode = opcode, .extras = {extras.data(), extras.size()}, .key = key, .value = value});
}

void Sender::send(Frame frame) {
  last_opcode_ = frame.opcode;
  frame.opaque = ++last_opaque_;
  write_frame(output_, frame);
}

}  // namespace saekin::load
