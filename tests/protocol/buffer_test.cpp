#include "protocol/buffer.h"

#include <string>

#include <gtest/gtest.h>

namespace saekin::protocol {
namespace {

TEST(Buffer, KeepsUnconsumedBytesAsItGrows) {
  Buffer buffer;
  buffer.append("hello world");
  buffer.consume(6);
  buffer.append(std::string(1000, '!'));
  EXPECT_EQ(buffer.view(), "world" + std::string(1000, '!'));
}

TEST(Buffer, UsedAsAQueueDoesNotGrow) {
  Buffer buffer;
  buffer.append("x");
  for (int round = 0; round < 1000; ++round) {
    buffer.append("0123456789");
    buffer.consume(10);
  }
  EXPECT_EQ(buffer.view(), "9");
  EXPECT_LT(buffer.capacity(), 100);
}

TEST(Buffer, TrimsToWhatItHolds) {
  Buffer buffer;
  buffer.append(std::string(1000, 'a') + "end");
  buffer.consume(1000);
  buffer.trim();
  EXPECT_EQ(buffer.view(), "end");
  EXPECT_EQ(buffer.capacity(), 3);

  buffer.consume(3);
  buffer.trim();
  EXPECT_EQ(buffer.capacity(), 0);
}

}  // namespace
}  // namespace saekin::protocol
