#include "client/bucket.h"

#include "client/errors.h"
#include "protocol/big_endian.h"
#include "protocol/couchbase/leb128.h"

namespace saekin::client {
namespace {

namespace couchbase = protocol::couchbase;
using protocol::binary::Frame;

// Returns the reply, or nothing if the request has failed.
std::optional<Frame> call_couchbase(BinaryConversation& conversation, couchbase::Opcode opcode,
                                    std::string_view key, std::string_view value = {}) {
  const Frame reply = conversation.call(
      {.opcode = static_cast<protocol::binary::Opcode>(opcode), .key = key, .value = value});
  return reply.status == protocol::binary::Status::success ? std::optional(reply) : std::nullopt;
}

}  // namespace

void open_bucket(BinaryConversation& conversation, const std::string& bucket,
                 const std::vector<couchbase::Feature>& features) {
  std::string list;
  for (const couchbase::Feature feature : features) {
    list += protocol::pack_big_endian(static_cast<uint16_t>(feature));
  }
  // memcached misreads an unknown command that has a key, so HELLO gives no name for the client.
  if (!call_couchbase(conversation, couchbase::Opcode::hello, "", list) ||
      !call_couchbase(conversation, couchbase::Opcode::select_bucket, bucket)) {
    throw ConnectionError("the server has no bucket " + bucket + ", or wants a login");
  }
}

std::optional<std::string> key_prefix_of(BinaryConversation& conversation,
                                         const std::string& collection) {
  const std::optional<Frame> reply =
      call_couchbase(conversation, couchbase::Opcode::get_collection_id, "", collection);
  if (!reply || reply->extras.size() != sizeof(uint64_t) + sizeof(uint32_t)) {
    return std::nullopt;
  }
  const auto id = protocol::load_big_endian<uint32_t>(&reply->extras[sizeof(uint64_t)]);
  std::string prefix;
  couchbase::append_leb128(id, prefix);
  return prefix;
}

}  // namespace saekin::client
