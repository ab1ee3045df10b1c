#include "protocol/binary/frame.h"
#include "tests/fuzz/conversation.h"
#include "tests/fuzz/target.h"

void saekin::fuzz(std::string_view input) {
  namespace binary = protocol::binary;
  using namespace std::string_view_literals;
  constexpr auto hello = binary::Opcode{0x1f};
  constexpr auto select_bucket = binary::Opcode{0x89};
  constexpr auto every_feature = "\0\x03\0\x04\0\x07\0\x08\0\x0b\0\x10\0\x11\0\x14"sv;

  protocol::Buffer opening;
  write_frame(opening, binary::Frame{.opcode = hello, .value = every_feature});
  write_frame(opening, binary::Frame{.opcode = select_bucket, .key = "default"});
  const size_t piece_bytes = input.size() % 2 == 0 ? input.size() : input.size() % 37 + 1;
  require_whole_binary_replies(converse(opening.view(), input, piece_bytes));
}
