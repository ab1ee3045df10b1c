#include "bench/load/sender.h"

#include <array>

#include <fmt/ranges.h>

#include "protocol/big_endian.h"
#include "protocol/couchbase/paths.h"
#include "protocol/text/reply.h"

namespace saekin::load {
namespace {

using protocol::text::line_end;
using protocol::text::write_line;

constexpr std::array<char, 8> plain_extras{};  // no flags, no expiry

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

void Sender::get_many(std::span<const std::string> keys) {
  begin(Opcode::noop);
  if (dialect_ != Dialect::binary) {
    return write_line(output_, "get ", fmt::format("{}", fmt::join(keys, " ")));
  }
  for (const std::string& key : keys) {
    protocol::binary::write_frame(output_,
                                  {.opcode = Opcode::getkq, .opaque = last_opaque_, .key = key});
  }
  send_frame({}, {});
}

void Sender::remove(std::string_view key) {
  begin(Opcode::remove);
  if (dialect_ == Dialect::binary) {
    return send_frame({}, key);
  }
  write_line(output_, dialect_ == Dialect::text ? "delete " : "md ", key);
}

void Sender::count(Opcode opcode, std::string_view key, uint64_t delta, uint64_t initial) {
  begin(opcode);
  if (dialect_ != Dialect::binary) {
    // The text protocol's incr cannot create a key, so both dialects use the meta command.
    const std::string_view mode = opcode == Opcode::decrement ? " MD" : "";
    return write_line(output_, "ma ", key, " N0 J", initial, " D", delta, mode, " v");
  }
  std::array<char, 20> extras{};  // delta, initial value, no expiry
  protocol::store_big_endian(extras.data(), delta);
  protocol::store_big_endian(extras.data() + sizeof(uint64_t), initial);
  send_frame({extras.data(), extras.size()}, key);
}

void Sender::replace(std::string_view key, std::string_view value, uint64_t cas) {
  begin(Opcode::replace);
  send_frame({plain_extras.data(), plain_extras.size()}, key, value, cas);
}

void Sender::replace_at(std::string_view key, std::string_view path, std::string_view value) {
  namespace couchbase = protocol::couchbase;
  constexpr uint8_t no_flags = 0;
  std::string mutation = protocol::pack_big_endian(
      static_cast<uint8_t>(couchbase::PathOperation::replace), no_flags,
      static_cast<uint16_t>(path.size()), static_cast<uint32_t>(value.size()));
  begin(static_cast<Opcode>(couchbase::Opcode::mutate_in));
  send_frame({}, key, mutation.append(path).append(value));
}

void Sender::store(Opcode opcode, std::string_view key, std::string_view value) {
  const auto [text_command, meta_mode] = words_for(opcode);
  begin(opcode);
  switch (dialect_) {
    case Dialect::binary:
      return send_frame({plain_extras.data(), opcode == Opcode::append ? 0 : plain_extras.size()},
                        key, value);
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

void Sender::send_frame(std::string_view extras, std::string_view key, std::string_view value,
                        uint64_t cas) {
  if (prefix_bytes_ != 0) {
    key = key_.erase(prefix_bytes_).append(key);
  }
  protocol::binary::write_frame(output_, {.opcode = last_opcode_,
                                          .opaque = last_opaque_,
                                          .cas = cas,
                                          .extras = extras,
                                          .key = key,
                                          .value = value});
}

}  // namespace saekin::load
