#include "bench/load/reply_reader.h"

#include <stdexcept>
#include <string>

#include "client/errors.h"
#include "protocol/text/reply.h"
#include "protocol/text/request.h"
#include "protocol/text/words.h"

namespace saekin::load {
namespace {

namespace text = protocol::text;

using client::read_any_frame;
using client::reject_reply;
using client::reply_bytes_max;

Reply read_binary(std::string_view input, Opcode opcode, uint32_t opaque) {
  const Reply reply = read_any_frame(input);
  if (reply.bytes != 0 && (reply.frame.opaque != opaque || reply.frame.opcode != opcode)) {
    throw std::runtime_error("the server's replies do not follow the order of the requests");
  }
  return reply;
}

bool is_count(Opcode opcode) {
  return opcode == Opcode::increment || opcode == Opcode::decrement;
}

Status status_of(std::string_view line, Opcode opcode) {
  const bool is_change = opcode != Opcode::get && !is_count(opcode);
  if (is_change && (line == "STORED" || line == "DELETED" || line == "HD")) {
    return Status::success;
  }
  if (line == "END" || line == "EN" || line == "NOT_FOUND" || line == "NF") {
    return Status::not_found;
  }
  if (line == "NOT_STORED" || line == "NS") {
    return opcode == Opcode::add ? Status::exists : Status::not_stored;
  }
  if (line == text::errors::too_large) {
    return Status::too_large;
  }
  if (line == text::errors::not_a_number) {
    return Status::not_a_number;
  }
  if (!line.starts_with("SERVER_ERROR out of memory")) {
    reject_reply(line);
  }
  return Status::out_of_memory;
}

// `words` holds the words after "VALUE KEY FLAGS" or "VA". `end` is the text that must follow the
// value.
Reply read_value(std::string_view input, size_t line_bytes, text::Words words,
                 std::string_view end) {
  const std::optional<size_t> value_bytes = text::to_number<size_t>(words.take());
  if (!value_bytes || *value_bytes > reply_bytes_max) {
    reject_reply(input);
  }
  const size_t bytes = line_bytes + *value_bytes + end.size();
  if (input.size() < bytes) {
    return {};
  }
  if (!input.substr(0, bytes).ends_with(end)) {
    reject_reply(input);
  }
  return {bytes, {.value = input.substr(line_bytes, *value_bytes)}};
}

// Reads one value of a multiget. The line that ends the values gets the opcode `noop`.
Reply read_part_of_text_multiget(std::string_view input) {
  const size_t line_bytes = input.find(text::line_end);
  if (line_bytes == std::string_view::npos) {
    return {};
  }
  text::Words words(input.substr(0, line_bytes));
  const std::string_view code = words.take();
  if (code == "END") {
    return {line_bytes + text::line_end.size(), {.opcode = Opcode::noop}};
  }
  if (code != "VALUE") {
    reject_reply(input);
  }
  words.take();
  words.take();
  return read_value(input, line_bytes + text::line_end.size(), words, text::line_end);
}

}  // namespace

Reply ReplyReader::read(std::string_view input, Opcode opcode, uint32_t opaque) {
  if (opcode == Opcode::noop) {
    return read_multiget(input);
  }
  if (dialect_ == Dialect::binary) {
    return read_binary(input, opcode, opaque);
  }
  Reply reply = read_text(input, opcode);
  reply.frame.opcode = opcode;
  return reply;
}

Reply ReplyReader::read_multiget(std::string_view input) {
  joined_values_.clear();
  for (size_t bytes = 0;;) {
    const std::string_view rest = input.substr(bytes);
    const Reply part =
        dialect_ == Dialect::binary ? read_any_frame(rest) : read_part_of_text_multiget(rest);
    if (part.bytes == 0) {
      return {};
    }
    bytes += part.bytes;
    if (part.frame.opcode == Opcode::noop) {
      return {bytes, {.opcode = Opcode::noop, .value = joined_values_}};
    }
    joined_values_ += part.frame.value;
  }
}

Reply ReplyReader::read_text(std::string_view input, Opcode opcode) {
  const std::string_view line = input.substr(0, input.find(text::line_end));
  if (line.size() > text::line_bytes_max) {
    reject_reply(input);
  }
  if (line.size() == input.size()) {
    return {};
  }
  const size_t line_bytes = line.size() + text::line_end.size();
  text::Words words(line);
  const std::string_view code = words.take();
  if (code == "VALUE" && opcode == Opcode::get) {
    words.take();
    words.take();
    return read_value(input, line_bytes, words, "\r\nEND\r\n");
  }
  if (code != "VA") {
    return {line_bytes, {.status = status_of(line, opcode)}};
  }
  Reply reply = read_value(input, line_bytes, words, text::line_end);
  if (is_count(opcode)) {
    const std::optional<uint64_t> number = text::to_number<uint64_t>(reply.frame.value);
    number_ = protocol::BigEndian(number.value_or(0));
    reply.frame.value = number ? number_.view() : "";
  }
  return reply;
}

}  // namespace saekin::load
