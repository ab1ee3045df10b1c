#include "bench/load/sender.h"

#include <array>

#include "protocol/big_endian.h"
#include "protocol/text/reply.h"

namespace saekin::load {
namespace {

using protocol::text::line_end;
using protocol::text::write_line;

struct StoreWords {
  std::string_view text_command;
  std::string_view meta_mode;
};

StoreWords words_for(Opcode opcode) {
  if (opcode == Opcode::set) {
    return {"set ", ""};
  }
  return opcode == Opcode::add ? StoreWords{"add ", " ME"} : StoreWords{"append ", " MA"};
}

}  // namespace

void Sender::get(std::string_view key) {
  begin(Opcode::get);
  switch (dialect_) {
    case Dialect::binary:
      return send_frame({}, key);
    case Dialect::text:
      return write_line(output_, "get ", key);
    case Dialect::meta:
      return write_line(output_, "mg ", key, " f v");
  }
}

void Sender::increment(std::string_view key, uint64_t initial) {
  begin(Opcode::increment);
  if (dialect_ != Dialect::binary) {
    return write_line(output_, "ma ", key, " N0 J", initial, " v");  // text's incr cannot create
  }
  std::array<char, 20> extras{};  // delta, initial value, no expiry
  protocol::store_big_endian(extras.data(), uint64_t{1});
  protocol::store_big_endian(extras.data() + sizeof(uint64_t), initial);
  send_frame({extras.data(), extras.size()}, key);
}

void Sender::store(Opcode opcode, std::string_view key, std::string_view value) {
  constexpr std::array<char, 8> extras{};  // no flags, no expiry
  const auto [text_command, meta_mode] = words_for(opcode);
  begin(opcode);
  switch (dialect_) {
    case Dialect::binary:
      return send_frame({extras.data(), opcode == Opcode::append ? 0 : extras.size()}, key, value);
    case Dialect::text:
      return write_line(output_, text_command, key, " 0 0 ", value.size(), line_end, value);
    case Dialect::meta:
      return write_line(output_, "ms ", key, ' ', value.size(), meta_mode, line_end, value);
  }
}

void Sender::begin(Opcode opcode) {
  last_opcode_ = opcode;
  ++last_opaque_;
}

void Sender::send_frame(std::string_view extras, std::string_view key, std::string_view value) {
  protocol::binary::write_frame(output_, {.opcode = last_opcode_,
                                          .opaque = last_opaque_,
                                          .extras = extras,
                                          .key = key,
                                          .value = value});
}

}  // namespace saekin::load
