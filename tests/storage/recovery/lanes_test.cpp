// Tests a load on several threads, and how a load sizes the tables.

#include <random>

#include <gtest/gtest.h>

#include "storage/recovery/item_estimate.h"
#include "tests/seed.h"
#include "tests/storage/recovery/durable_store.h"

namespace saekin::storage {
namespace {

constexpr size_t memory_bytes = 16 * mebibyte;  // This is enough for four shards.

std::map<std::string, Json> items_in(TestStore& store) {
  std::map<std::string, Json> items;
  Cursor cursor;
  while (store.walk(cursor, [&](const Item& item) {
    items[std::string(item.key())] = {item.value(), item.expiry + 0, item.cas + 0, bool{item.kept}};
  })) {
  }
  return items;
}

void change_at_random(DurableStore& store, std::mt19937_64& random) {
  const std::string id = std::to_string(random() % 500);
  const std::string name = (random() % 2 == 0 ? "cache" : "order::") + id;
  const std::string value(random() % 2000, static_cast<char>('a' + random() % 26));
  const uint64_t choice = random() % 2000;
  if (choice < 800) {
    store.set(name, value, choice % 2 == 0 ? never : store.now() + 1 + choice % 5);
  } else if (choice < 1200) {
    static_cast<void>(store.put(name, {.mode = WriteMode::append, .contents = {value}}));
  } else if (choice < 1500) {
    store.touch(store.key(name), store.now() + 1 + choice % 50);
  } else if (choice < 1700) {
    store.erase(name);
  } else if (choice < 1990) {
    store.set_user(id, numbered("u@", random() % 1000), "서울");
  } else if (choice < 1999) {
    store.tick();
  } else {
    store.flush_all();
  }
}

TEST(Load, KeepsNoTablePagesForKeysThatWereRewrittenOrFlushed) {
  const auto blocks_after_load = [](size_t flushed_keys, size_t writes) {
    MemoryFolder folder;
    run_and_kill(folder, {.memory_bytes = memory_bytes}, [&](DurableStore& store) {
      for (size_t number = 0; number < flushed_keys; ++number) {
        store.set(numbered("flushed", number), "v");
      }
      store.flush_all();
      for (size_t number = 0; number < writes; ++number) {
        store.set(numbered("k", number % 40'000), "v");
      }
    });
    DurableStore store(folder, {.memory_bytes = memory_bytes});
    EXPECT_EQ(items_in(store).size(), 40'000);
    return store.engine().shards.pool().blocks_in_use();
  };
  EXPECT_EQ(blocks_after_load(80'000, 80'000), blocks_after_load(0, 40'000));
}

TEST(Load, EstimatesTheItemsAndNotTheWrites) {
  ItemEstimate estimate;
  for (size_t number = 0; number < 1'000'000; ++number) {
    estimate.note({.key = numbered("k", number % 400'000)});
  }
  for (size_t number = 0; number < 200'000; ++number) {
    estimate.note({.kind = Change::Kind::remove, .key = numbered("k", number)});
  }
  EXPECT_NEAR(estimate.items(), 200'000, 40'000);
}

TEST(Lanes, LoadWhatWasStored) {
  std::mt19937_64 random(test_seed());
  MemoryFolder folder;
  std::map<std::string, Json> stored;
  UnixTime time = 0;
  run_and_kill(folder, {.memory_bytes = memory_bytes}, [&](DurableStore& store) {
    for (size_t step = 0; step < 20'000; ++step) {
      change_at_random(store, random);
      if (step % 20 == 0) {
        store.acknowledge();
      }
      if (step == 8'000) {
        store.take_snapshot();
      }
    }
    stored = items_in(store);
    time = store.now();
  });
  ASSERT_GT(stored.size(), 300);
  for (const size_t threads : {1, 3, 4}) {
    DurableStore store(folder, {.time = time, .memory_bytes = memory_bytes, .threads = threads});
    EXPECT_TRUE(items_in(store) == stored) << threads << " threads";
  }
}

TEST(Lanes, KeepTheNewestItemsOfAFullCache) {
  constexpr size_t count = 60'000;
  const Start start{.memory_bytes = memory_bytes, .threads = 4};
  const std::string value(1000, 'v');
  MemoryFolder folder;
  run_and_kill(folder, start, [&](DurableStore& store) {
    for (size_t number = 0; number < count; ++number) {
      ASSERT_EQ(store.set(numbered("cache", number), value), Outcome::ok);
      store.acknowledge();
    }
  });
  DurableStore store(folder, start);
  for (size_t number = count - 10'000; number < count; ++number) {
    ASSERT_TRUE(store.read(numbered("cache", number))) << number;
  }
}

TEST(Lanes, ShareOneAllowanceAboveTheMemoryLimit) {
  MemoryFolder folder;
  run_and_kill(folder, {.memory_bytes = 64 * mebibyte}, [](DurableStore& store) {
    for (size_t number = 0; number < 400; ++number) {
      ASSERT_EQ(store.set(numbered("order::", number), std::string(100'000, 'v')), Outcome::ok);
    }
  });
  const Start start{.memory_bytes = memory_bytes, .threads = 4};
  EXPECT_TRUE(mentions(refusal_to_start(folder, start), "no longer fit in -m 16"));

  run_and_kill(folder, {.memory_bytes = 64 * mebibyte}, [](DurableStore& store) {
    for (size_t number = 10; number < 400; ++number) {
      ASSERT_EQ(store.erase(numbered("order::", number)), Outcome::ok);
    }
  });
  EXPECT_EQ(DurableStore(folder, start).statistics().items, 10);
}

}  // namespace
}  // namespace saekin::storage
