// The memory of a list index follows its entries, whatever the order of the writes or of a load.

#include <algorithm>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include "tests/seed.h"
#include "tests/storage/recovery/durable_store.h"

namespace saekin::storage {
namespace {

class IndexMemory : public testing::Test {
 protected:
  // Stores a record whose tags are 8 digits each.
  Outcome set_tags(size_t number, size_t count, auto tag_at) {
    Json tags = Json::array();
    while (tags.size() < count) {
      tags.push_back(std::to_string(10'000'000 + tag_at(tags.size())));
    }
    return store_.set(numbered("user::", number), Json{{"address", {{"city", tags}}}}.dump());
  }

  size_t fill_with_ascending_tags(size_t count) {
    size_t records = 0;
    while (set_tags(records, count, [&](size_t at) { return records * count + at; }) ==
           Outcome::ok) {
      ++records;
    }
    return records;
  }

  static size_t fill(TestStore& store, std::string_view prefix, size_t count_max = SIZE_MAX) {
    size_t count = 0;
    while (count < count_max &&
           store.set(numbered(prefix, count), std::string(1000, 'v')) == Outcome::ok) {
      ++count;
    }
    return count;
  }

  void expect_a_restart_to_keep_everything() {
    store_.acknowledge();
    MemoryFolder copy(folder_.files());
    EXPECT_EQ(DurableStore(copy, start_).statistics().items, store_.statistics().items);
  }

  const Start start_{.memory_bytes = 16 * mebibyte};
  MemoryFolder folder_;
  DurableStore store_{folder_, start_};
  std::mt19937_64 random_{test_seed()};
};

TEST_F(IndexMemory, LetsAFullStoreReplaceAscendingTagsWithRandomOnes) {
  std::vector<size_t> numbers(fill_with_ascending_tags(8));
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, random_);
  for (const size_t number : numbers) {
    ASSERT_EQ(set_tags(number, 8, [&](size_t at) { return random_() % 10'000'000 * 8 + at; }),
              Outcome::ok);
  }
  EXPECT_LT(store_.kept_quota().used_bytes(), start_.memory_bytes * 88 / 100);
  expect_a_restart_to_keep_everything();
  EXPECT_EQ(fill(store_, "cache", 5000), 5000);
}

TEST_F(IndexMemory, FillsTheQuotaBeforeThePool) {
  const size_t records = fill_with_ascending_tags(64);
  EXPECT_GT(store_.kept_quota().used_bytes(), start_.memory_bytes * 84 / 100);
  EXPECT_EQ(set_tags(0, 64, [&](size_t at) { return records * 64 + at; }), Outcome::ok);
}

TEST_F(IndexMemory, CannotBeOverdrawnByMovesToNewLists) {
  const auto move_to = [&](size_t number, size_t city) {
    const std::string name = std::string(90, 'c') + std::to_string(1'000'000 + city);
    return store_.set(numbered("user::", number), Json{{"address", {{"city", name}}}}.dump());
  };
  size_t records = 0;
  while (move_to(records, records % 2) == Outcome::ok) {
    ++records;
  }
  size_t moved = 0;
  while (moved < records && move_to(moved, 2 + moved) == Outcome::ok) {
    ++moved;
  }
  ASSERT_LT(moved, records - 1);
  EXPECT_GT(moved, 1000);
  EXPECT_LT(store_.kept_quota().used_bytes(), start_.memory_bytes * 89 / 100);
  EXPECT_EQ(move_to(records - 1, records % 2), Outcome::ok) << "that list exists";
  expect_a_restart_to_keep_everything();
}

TEST_F(IndexMemory, CannotBeTradedForMoreThanItFrees) {
  const size_t records = fill_with_ascending_tags(64);
  for (const size_t padding : {4224, 2500, 2000}) {
    for (size_t number = 0; number < records; ++number) {
      store_.set(numbered("user::", number), "{}" + std::string(padding, ' '));
    }
  }
  EXPECT_LT(store_.kept_quota().used_bytes(), start_.memory_bytes * 86 / 100);
  expect_a_restart_to_keep_everything();
}

TEST_F(IndexMemory, IsGivenBackWhenMostRecordsAreDeleted) {
  const size_t records = fill_with_ascending_tags(8);
  for (size_t number = 0; number < records; ++number) {
    if (number % 100 != 0) {
      ASSERT_EQ(store_.erase(numbered("user::", number)), Outcome::ok);
    }
  }
  AccountStore empty({.memory_bytes = start_.memory_bytes});
  EXPECT_GE(fill(store_, "order::"), fill(empty, "order::") * 90 / 100);
}

TEST_F(IndexMemory, NeedsNoEvictionDuringALoad) {
  for (size_t number = 0; number < 2500; ++number) {
    ASSERT_EQ(set_tags(number, 64, std::identity()), Outcome::ok);
  }
  const size_t free_bytes = start_.memory_bytes - store_.memory_bytes_in_use();
  fill(store_, "cache", free_bytes / 1050 * 9 / 10);
  ASSERT_EQ(store_.statistics().evictions, 0);
  expect_a_restart_to_keep_everything();
}

}  // namespace
}  // namespace saekin::storage
