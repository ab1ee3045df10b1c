// The frame layout of memcached's binary protocol. Requests and replies have the same layout:
//
//   0       1        2         4            5      6        8          12       16    24
//   | magic | opcode | key len | extras len | type | status | body len | opaque | cas |
//   | extras | key | value |

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocol/big_endian.h"
#include "protocol/buffer.h"

namespace saekin::protocol::binary {

inline constexpr size_t header_bytes = 24;

enum class Magic : uint8_t { request = 0x80, reply = 0x81 };

// Says whether a valid request has one of the parts of a frame, such as a key.
enum class Part : uint8_t { forbidden, optional, required };

constexpr bool allows(Part part, bool is_present) {
  return part != (is_present ? Part::forbidden : Part::required);
}

enum class Opcode : uint8_t {
  get = 0x00,
  set = 0x01,
  add = 0x02,
  replace = 0x03,
  remove = 0x04,
  increment = 0x05,
  decrement = 0x06,
  quit = 0x07,
  flush = 0x08,
  getq = 0x09,
  noop = 0x0a,
  version = 0x0b,
  getk = 0x0c,
  getkq = 0x0d,
  append = 0x0e,
  prepend = 0x0f,
  stat = 0x10,
  setq = 0x11,
  addq = 0x12,
  replaceq = 0x13,
  removeq = 0x14,
  incrementq = 0x15,
  decrementq = 0x16,
  quitq = 0x17,
  flushq = 0x18,
  appendq = 0x19,
  prependq = 0x1a,
  touch = 0x1c,
  gat = 0x1d,
  gatq = 0x1e,
  sasl_list = 0x20,
  sasl_auth = 0x21,
  sasl_step = 0x22,
  gatk = 0x23,
  gatkq = 0x24,
};

enum class Status : uint16_t {
  success = 0x00,
  not_found = 0x01,
  exists = 0x02,
  too_large = 0x03,
  invalid_arguments = 0x04,
  not_stored = 0x05,
  not_a_number = 0x06,
  auth_failure = 0x20,
  unknown_command = 0x81,
  out_of_memory = 0x82,
};

// Returns the text that memcached sends as the value of a reply with this status.
std::string_view message_of(Status status);

struct Frame {
  Magic magic = Magic::request;
  Opcode opcode = Opcode::get;
  uint8_t datatype = 0;             // Only the Couchbase protocol uses this field.
  Status status = Status::success;  // Requests do not use this field.
  uint32_t opaque = 0;
  uint64_t cas = 0;
  std::string_view extras{};
  std::string_view key{};
  std::string_view value{};
};

// The lengths that a header declares. They may be inconsistent with each other.
struct Lengths {
  size_t extras = 0;
  size_t key = 0;
  size_t body = 0;

  bool consistent() const { return extras + key <= body; }
  size_t value() const { return body - extras - key; }
  size_t before_value() const { return header_bytes + extras + key; }
  size_t frame() const { return header_bytes + body; }
};

// The next three functions take a pointer to the start of a frame. read_lengths() and read_header()
// read only the header, and read_frame() needs the whole frame.

inline Lengths read_lengths(const char* start) {
  return {.extras = static_cast<uint8_t>(start[4]),
          .key = load_big_endian<uint16_t>(start + 2),
          .body = load_big_endian<uint32_t>(start + 8)};
}

inline Frame read_header(const char* start) {
  return {.magic = static_cast<Magic>(start[0]),
          .opcode = static_cast<Opcode>(start[1]),
          .status = static_cast<Status>(load_big_endian<uint16_t>(start + 6)),
          .opaque = load_big_endian<uint32_t>(start + 12),
          .cas = load_big_endian<uint64_t>(start + 16)};
}

// The returned frame's string views point into the input.
inline Frame read_frame(const char* start, const Lengths& lengths) {
  Frame frame = read_header(start);
  frame.extras = {start + header_bytes, lengths.extras};
  frame.key = {start + header_bytes + lengths.extras, lengths.key};
  frame.value = {start + lengths.before_value(), lengths.value()};
  return frame;
}

// Appends a frame with space for a value of `value_bytes` bytes. The caller must write the value at
// the returned address.
inline char* write_frame_start(Buffer& output, const Frame& frame, size_t value_bytes) {
  const size_t body_bytes = frame.extras.size() + frame.key.size() + value_bytes;
  char* const start = output.extend(header_bytes + body_bytes);
  start[0] = static_cast<char>(frame.magic);
  start[1] = static_cast<char>(frame.opcode);
  store_big_endian(start + 2, static_cast<uint16_t>(frame.key.size()));
  start[4] = static_cast<char>(frame.extras.size());
  start[5] = static_cast<char>(frame.datatype);
  store_big_endian(start + 6, static_cast<uint16_t>(frame.status));
  store_big_endian(start + 8, static_cast<uint32_t>(body_bytes));
  store_big_endian(start + 12, frame.opaque);
  store_big_endian(start + 16, frame.cas);
  char* const key_start = std::ranges::copy(frame.extras, start + header_bytes).out;
  return std::ranges::copy(frame.key, key_start).out;
}

inline void write_frame(Buffer& output, const Frame& frame) {
  std::ranges::copy(frame.value, write_frame_start(output, frame, frame.value.size()));
}

// Returns a success reply with no body. The caller fills in the other fields.
inline Frame reply_to(const Frame& request) {
  return {.magic = Magic::reply, .opcode = request.opcode, .opaque = request.opaque};
}

void write_error(Buffer& output, const Frame& request, Status status);

}  // namespace saekin::protocol::binary
