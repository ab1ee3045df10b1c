#include "tests/fuzz/conversation.h"

#include <spdlog/spdlog.h>

#include "protocol/big_endian.h"
#include "tests/fuzz/target.h"
#include "tests/server/peer.h"
#include "tests/storage/rules/account_store.h"

namespace saekin {
namespace {

// Returns true if the replies may differ between runs. Some statistics depend on the process, and
// not on the requests.
bool varies(std::string_view replies) {
  return replies.find("rusage_user") != std::string_view::npos ||
         replies.find(":microseconds") != std::string_view::npos ||
         replies.find(":requests_per_second") != std::string_view::npos ||
         replies.find("verbosity") != std::string_view::npos;
}

}  // namespace

std::string converse(std::string_view opening, std::string_view requests, size_t piece_bytes) {
  spdlog::default_logger()->sinks().clear();
  server::Peer peer(1024, {}, storage::account_rules());
  peer.answer_to(opening);
  require(!peer.has_finished, "the opening is accepted");
  std::string replies;
  for (size_t start = 0; start < requests.size() && !peer.has_finished; start += piece_bytes) {
    replies += peer.answer_to(requests.substr(start, piece_bytes));
  }
  while (peer.store.sweep()) {  // A sweep reads what the requests have staged.
  }
  return replies;
}

void require_same_when_split(std::string_view opening, std::string_view requests,
                             std::string_view replies) {
  const std::string split = converse(opening, requests, 1 + requests.size() % 37);
  require(replies == split || varies(replies), "a split stream gets the same replies");
}

void converse_with_bucket(bool has_collections, std::string_view requests) {
  namespace binary = protocol::binary;
  using namespace std::string_literals;
  constexpr auto hello = binary::Opcode{0x1f};
  constexpr auto select_bucket = binary::Opcode{0x89};
  const std::string features =
      "\0\x03\0\x04\0\x07\0\x08\0\x0b\0\x10\0\x11\0\x14"s + (has_collections ? "\0\x12"s : ""s);

  protocol::Buffer opening;
  write_frame(opening, binary::Frame{.opcode = hello, .value = features});
  write_frame(opening, binary::Frame{.opcode = select_bucket, .key = "default"});
  const size_t piece_bytes = requests.size() % 2 == 0 ? requests.size() : requests.size() % 37 + 1;
  require_whole_binary_replies(converse(opening.view(), requests, piece_bytes));
}

void require_whole_binary_replies(std::string_view replies) {
  constexpr size_t header_bytes = 24;
  while (!replies.empty()) {
    require(replies.size() >= header_bytes && replies.front() == '\x81', "a reply has a header");
    const size_t size = header_bytes + protocol::load_big_endian<uint32_t>(&replies[8]);
    require(replies.size() >= size, "a reply has its body");
    replies.remove_prefix(size);
  }
}

}  // namespace saekin
