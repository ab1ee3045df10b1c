#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include <gtest/gtest.h>

#include "storage/table/bucket.h"
#include "tests/seed.h"
#include "tests/storage/test_store.h"

namespace saekin::storage {
namespace {

TEST(Bucket, FindsTagsOnlyInItsSlotsAndKeepsWholeAddresses) {
  constexpr uint64_t highest = (uint64_t{1} << Bucket::address_bits) - 1;
  for (size_t slot = 0; slot < Bucket::slots; ++slot) {
    Bucket bucket{};
    bucket.set(slot, 255, highest);
    for (Bucket::Slots found : {bucket.slots_with(255), bucket.slots_with(1, 255)}) {
      EXPECT_EQ(found.take_first(), slot);
      EXPECT_TRUE(found.empty());
    }
    EXPECT_TRUE(bucket.slots_with(1, 254).empty());
    EXPECT_EQ(bucket.address(slot), highest);
  }
}

// Returns keys that all belong in the last bucket of a page, so that they overflow to its first.
std::vector<std::string> keys_of_last_bucket(const TestStore& store, size_t count) {
  constexpr size_t buckets = block_bytes / sizeof(Bucket);
  std::vector<std::string> keys;
  for (size_t number = 0; keys.size() < count; ++number) {
    if (const std::string key = numbered("k", number); (store.key(key).hash + 1) % buckets == 0) {
      keys.push_back(key);
    }
  }
  return keys;
}

TEST(Table, FindsKeysThatOverflowWhileOthersComeAndGo) {
  std::mt19937_64 random(test_seed());
  TestStore store({.memory_bytes = 7 * mebibyte, .hash_seed = random()});  // It has one shard.
  const std::vector<std::string> keys = keys_of_last_bucket(store, 300);
  std::set<std::string> stored;
  for (size_t step = 0; step < 20'000; ++step) {
    const std::string& key = keys[random() % keys.size()];
    ASSERT_EQ(store.read(key).has_value(), stored.contains(key)) << key;
    if (random() % 2 == 0) {
      ASSERT_EQ(store.set(key, std::string(random() % 50, 'v')), Outcome::ok);
      stored.insert(key);
    } else {
      ASSERT_EQ(store.erase(key) == Outcome::ok, stored.erase(key) == 1) << key;
    }
    store.set(numbered("splits the page", step), "");
  }
}

}  // namespace
}  // namespace saekin::storage
