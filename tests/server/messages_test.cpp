#include <gtest/gtest.h>

#include "server/replication/wire.h"
#include "tests/fuzz/seeds.h"

namespace saekin::server::replication {
namespace {

using Verdict = Decoded::Verdict;

std::string bytes_of(const Message& message) {
  protocol::Buffer buffer;
  encode(message, buffer);
  offer_seed("peer", buffer.view());
  return std::string(buffer.view());
}

// Nodes of different releases talk during an upgrade, so these bytes must not change.
TEST(Messages, KeepTheirLayout) {
  using namespace std::string_literals;
  EXPECT_EQ(bytes_of(Switchover{0x0102, "b"}),
            "\0\0\0\x0f\x01\x0a\0\0\0\0\0\0\x01\x02\0\0\0\x01"s + "b");
}

TEST(Messages, AreIncompleteUntilTheirLastByte) {
  for (const Message& message :
       {Message(Hello{1, "a", 2, 3, 4, 5, {{6, 7, 8}}}), Message(Heartbeat{Time(1), 2, 3, 4, true}),
        Message(Frames{1, true, 2, 3, "bytes"}), Message(Release()), Message(Answer{"no"})}) {
    const std::string bytes = bytes_of(message);
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_EQ(decode(bytes.substr(0, size), message_bytes_max).verdict, Verdict::incomplete);
    }
    EXPECT_EQ(bytes_of(decode(bytes, message_bytes_max).message), bytes);
  }
}

TEST(Messages, AreRefusedIfTooLongOrNotText) {
  const std::string long_one = bytes_of(Answer{std::string(message_bytes_max, 'x')});
  EXPECT_EQ(decode(long_one.substr(0, 4), message_bytes_max).verdict, Verdict::malformed);
  EXPECT_EQ(decode(bytes_of(Answer{"two\nlines"}), message_bytes_max).verdict, Verdict::malformed);
}

}  // namespace
}  // namespace saekin::server::replication
