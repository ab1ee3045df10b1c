#include "storage/table/value_loan.h"

#include <gtest/gtest.h>

#include "tests/storage/test_store.h"

namespace saekin::storage {
namespace {

class Loans : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(store_.set("before", std::string(40'000, 'b')), Outcome::ok);
    ASSERT_EQ(store_.set("long", value_, test_start + 5), Outcome::ok);
    store_.lend(store_.get(store_.key("long")), loan_);
  }

  // Reuses all the memory that is free.
  void write_much() {
    for (size_t number = 0; number < 100; ++number) {
      ASSERT_EQ(store_.set(numbered("other", number), patterned(number, 50'000)), Outcome::ok);
    }
  }

  // Returns the number of parts, which is 1 if the value was copied.
  size_t expect_the_lent_value() {
    size_t part_count = 0;
    loan_.end([&](std::span<const std::string_view> parts) {
      std::string joined;
      for (const std::string_view part : parts) {
        joined += part;
      }
      EXPECT_TRUE(joined == value_);
      part_count = parts.size();
    });
    EXPECT_FALSE(loan_.is_active());
    return part_count;
  }

  const std::string value_ = patterned(7, 200'000);
  TestStore store_{{.memory_bytes = 2 * mebibyte}};
  ValueLoan loan_;
};

TEST_F(Loans, CopyNothingWhileTheValueStays) {
  ASSERT_EQ(store_.set("short", "1"), Outcome::ok);
  ASSERT_TRUE(store_.touch(store_.key("long"), never));
  EXPECT_GT(expect_the_lent_value(), 1);
}

TEST_F(Loans, OutlastAWriteInPlace) {
  ASSERT_EQ(store_.set("long", patterned(8, value_.size())), Outcome::ok);
  ASSERT_EQ(store_.set("long", patterned(9, value_.size())), Outcome::ok);
  EXPECT_EQ(expect_the_lent_value(), 1);
}

TEST_F(Loans, OutlastADelete) {
  ASSERT_EQ(store_.erase("long"), Outcome::ok);
  write_much();
  EXPECT_EQ(expect_the_lent_value(), 1);
}

TEST_F(Loans, OutlastAnExpiry) {
  store_.pass_seconds(5);
  store_.sweep_all();
  write_much();
  EXPECT_EQ(expect_the_lent_value(), 1);
}

TEST_F(Loans, DoNotPreventAnEviction) {
  write_much();
  write_much();
  EXPECT_EQ(store_.read("long"), std::nullopt);
  EXPECT_EQ(expect_the_lent_value(), 1);
}

TEST_F(Loans, OutlastACompaction) {
  ASSERT_EQ(store_.erase("before"), Outcome::ok);
  ASSERT_EQ(store_.set("after", patterned(1, 300'000)), Outcome::ok);
  EXPECT_EQ(expect_the_lent_value(), 1);
  EXPECT_TRUE(store_.read("long") == value_);
}

TEST_F(Loans, CanBeginAgainAfterARecallOrACancel) {
  ASSERT_EQ(store_.set("long", value_), Outcome::ok);
  loan_.cancel();
  store_.lend(store_.get(store_.key("long")), loan_);
  EXPECT_GT(expect_the_lent_value(), 1);
}

}  // namespace
}  // namespace saekin::storage
