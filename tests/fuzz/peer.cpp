// Each fuzz input is tried in two ways: as a message from another node, and as the entries of a
// frame that a leader sends.

#include "server/replication/wire.h"
#include "tests/fuzz/target.h"
#include "tests/storage/orders/shop_store.h"
#include "tests/storage/replica/replica_node.h"

namespace saekin {
namespace {

using namespace storage;  // NOLINT(google-build-using-namespace)

void read_as_message(std::string_view input) {
  namespace replication = server::replication;
  const replication::Decoded decoded = replication::decode(input, replication::message_bytes_max);
  if (decoded.verdict == replication::Decoded::Verdict::complete) {
    protocol::Buffer encoded;
    encode(decoded.message, encoded);
    require(encoded.view() == input.substr(0, decoded.bytes), "a message has one encoding");
  }
}

void follow(std::string_view entries) {
  MemoryFolder folder;
  ReplicaNode node(folder, {.rules = shop_rules()});
  node.lead(1);
  static_cast<void>(node.set("1", "{}"));
  node.replica.stop_leading();

  const FileName file{1, FileName::Kind::journal};
  const Position before = node.end();
  Frame frame;
  frame.add_encoded(entries);
  const FrameHeader header{.term = 1, .end_position = before + entries.size()};
  try {
    node.replica.append({file, 0, frame.finish(header, format_version, file, 0)});
    node.replica.apply_through(node.end());
    require(node.replica.applied() == header.end_position, "a frame that is taken is applied");
  } catch (const BadFrames&) {
    require(node.end() == before, "a frame that is refused is not journaled");
  } catch (const CannotFollow&) {
    require(node.replica.applied() == before, "a frame that fails does not count as applied");
  }
}

}  // namespace

void fuzz(std::string_view input) {
  read_as_message(input);
  follow(input);
}

}  // namespace saekin
