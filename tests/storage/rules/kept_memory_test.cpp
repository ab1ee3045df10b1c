#include <gtest/gtest.h>

#include "tests/storage/rules/account_store.h"

namespace saekin::storage {
namespace {

constexpr size_t small_memory = 16 * mebibyte;

void fill_cache(TestStore& store) {
  for (size_t number = 0; number < 2 * small_memory / 1000; ++number) {
    ASSERT_EQ(store.set(numbered("cache", number), std::string(1000, 'c')), Outcome::ok);
  }
}

class KeptMemory : public testing::TestWithParam<size_t> {};

TEST_P(KeptMemory, TakesSevenTenthsFromTheCacheAndIsNeverEvicted) {
  AccountStore store({.memory_bytes = small_memory, .threads = 4});
  fill_cache(store);
  size_t count = 0;
  while (store.set(numbered("order::", count), patterned(count, GetParam())) == Outcome::ok) {
    ++count;
  }
  const size_t key_bytes = numbered("order::", count).size();
  EXPECT_GE(count * (sizeof(Item) + key_bytes + GetParam()), small_memory * 7 / 10);

  fill_cache(store);
  store.flush_all();
  store.sweep_all();
  EXPECT_EQ(store.statistics().items, count);
  for (size_t number = 0; number < count; ++number) {
    ASSERT_EQ(store.read(numbered("order::", number)), patterned(number, GetParam()));
  }
}

INSTANTIATE_TEST_SUITE_P(ValueBytes, KeptMemory, testing::Values(100, 3850, 100'000));

TEST(UniqueIndex, IsFullAtItsLimit) {
  Schema rules = account_rules();
  rules.records[0].indexes[0].unique_entries_max = 2;
  AccountStore store({}, rules);
  EXPECT_EQ(store.set_user("1", {"a", "b"}), Outcome::ok);
  EXPECT_EQ(store.set_user("2", "c"), Outcome::no_memory);
  EXPECT_EQ(store.set_user("1", "a"), Outcome::ok);
  EXPECT_EQ(store.set_user("2", "c"), Outcome::ok);
}

class FullStore : public testing::Test {
 protected:
  static std::string email(size_t number, char domain = 'a') {
    return numbered("user", number) + '@' + domain;
  }

  FullStore() {
    while (store_.set_user(std::to_string(users_), email(users_), "서울") == Outcome::ok) {
      ++users_;
    }
    for (size_t number = 0; store_.set(numbered("order::", number), "") == Outcome::ok;) {
      ++number;
    }
  }

  AccountStore store_{{.memory_bytes = 8 * mebibyte}};
  size_t users_ = 0;
};

TEST_F(FullStore, RefusesGrowthAndChangesNothing) {
  const std::optional<std::string> before = store_.read("user::0");
  EXPECT_EQ(store_.set_user("0", std::string(100, 'x'), "부산"), Outcome::no_memory);
  EXPECT_EQ(store_.set_user("new", "new@a"), Outcome::no_memory);
  EXPECT_EQ(store_.set("user::0::child", "v"), Outcome::no_memory);
  EXPECT_EQ(store_.read("user::0"), before);
  EXPECT_EQ(store_.read("email::user0@a"), "0");
  EXPECT_EQ(store_.read("email::new@a"), std::nullopt);
  EXPECT_EQ(store_.list("city::부산"), Strings{});
  EXPECT_EQ(store_.list("keys::0", "keys"), Strings{});
  EXPECT_GT(store_.memory_bytes_floor(), 7 * mebibyte);
}

// The memory left for cache items fits only one long item. That item starts in an open segment.
TEST_F(FullStore, EvictsOneLongItemForTheNext) {
  for (size_t number = 0; number < 200; ++number) {
    const std::string key = numbered("long", number);
    const std::string value = patterned(number, 100'000 + number * 1000);
    ASSERT_EQ(store_.set(key, value), Outcome::ok);
    ASSERT_EQ(store_.read(key), value);
  }
}

// A record cannot pack a key that differs from the text in its value.
TEST_F(FullStore, StillUpdatesEveryEmailToCapitals) {
  const size_t record_bytes = store_.tally("user::").bytes();
  for (size_t number = 0; number < users_; ++number) {
    ASSERT_EQ(store_.set_user(std::to_string(number), email(number, 'B'), "서울"), Outcome::ok);
  }
  EXPECT_EQ(store_.tally("user::").bytes(), record_bytes);
}

TEST_F(FullStore, StillCountsDeletesAndUpdatesAtTheSameSize) {
  EXPECT_EQ(store_.count(store_.key("seq::user"), {}).number, 1001);
  EXPECT_EQ(store_.count(store_.key("seq::user"), {.delta = UINT64_MAX - 1001}).number, UINT64_MAX);
  for (const char domain : {'b', 'c', 'd'}) {
    for (size_t step = 0; step < users_; ++step) {
      const size_t number = step * 7919 % users_;
      const char* const city = (number + domain) % 2 == 0 ? "부산" : "대구";
      ASSERT_EQ(store_.set_user(std::to_string(number), email(number, domain), city), Outcome::ok);
    }
  }
  EXPECT_EQ(store_.read("email::user7@d"), "7");
  for (size_t number = 0; number < users_ / 4; ++number) {
    ASSERT_EQ(store_.erase(numbered("user::", number)), Outcome::ok);
  }
  EXPECT_EQ(store_.set_user("new", "new@a", "서울"), Outcome::ok);
}

// The last admitted write may have passed the limit a little, so one item may not be enough.
TEST_F(FullStore, ReusesTheMemoryOfItemsThatAClientHasExpired) {
  store_.sweep_all();
  for (const char* const key : {"user::1", "user::2", "user::3", "user::4"}) {
    ASSERT_TRUE(store_.touch(store_.key(key), store_.now()));
  }
  EXPECT_EQ(store_.set("order::new", "value"), Outcome::ok);
}

}  // namespace
}  // namespace saekin::storage
