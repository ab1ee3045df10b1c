#include "storage/store.h"

#include <array>
#include <charconv>
#include <random>
#include <string>

#include <benchmark/benchmark.h>

namespace saekin::storage {
namespace {

constexpr uint32_t item_count = 1'000'000;
constexpr size_t mebibyte = size_t{1024} * 1024;
constexpr size_t batch_size = Store::prefetch_batch_size;

using KeyText = std::array<char, 20>;
using Value = std::array<char, 100>;

Key make_key(const Store& store, KeyText& text, uint64_t number) {
  text.fill('k');
  std::to_chars(text.begin(), text.end(), number);
  return store.key({text.data(), text.size()});
}

void set(Store& store, const Key& key) {
  static constexpr Value value{};
  benchmark::DoNotOptimize(store.write(key, {.contents = {{value.data(), value.size()}}}));
}

void get(Store& store, const Key& key) {
  Value copy;
  if (const LockedItem item = store.get(key)) {
    item->copy_value(copy.data());
  }
  benchmark::DoNotOptimize(copy);
}

struct FilledStore {
  explicit FilledStore(size_t memory_bytes) : store({.memory_bytes = memory_bytes, .threads = 2}) {
    KeyText text;
    for (uint32_t number = 0; number < item_count; ++number) {
      set(store, make_key(store, text, number));
    }
  }

  Store store;
};

Store& roomy_store() {
  static FilledStore filled(1024 * mebibyte);
  return filled.store;
}

Store& full_store() {
  static FilledStore filled(64 * mebibyte);
  return filled.store;
}

// Runs uniformly chosen keys in batches, as the server does.
void run_batches(benchmark::State& state, Store& store, uint64_t key_count, unsigned get_percent) {
  std::mt19937_64 random(std::random_device{}());
  std::array<KeyText, batch_size> texts{};
  std::array<Key, batch_size> keys;
  while (state.KeepRunningBatch(batch_size)) {
    for (size_t index = 0; index < batch_size; ++index) {
      keys[index] = make_key(store, texts[index], random() % key_count);
    }
    store.prefetch(keys);
    for (const Key& key : keys) {
      random() % 100 < get_percent ? get(store, key) : set(store, key);
    }
  }
  state.SetItemsProcessed(state.iterations());
}

void batched(benchmark::State& state, unsigned get_percent) {
  run_batches(state, roomy_store(), item_count, get_percent);
}
BENCHMARK_CAPTURE(batched, get_90_percent, 90)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK_CAPTURE(batched, all_set, 0)->ThreadRange(1, 2)->UseRealTime();

void batched_set_evicting(benchmark::State& state) {
  run_batches(state, full_store(), uint64_t{1000} * item_count, 0);
}
BENCHMARK(batched_set_evicting)->ThreadRange(1, 2)->UseRealTime();

void single_get(benchmark::State& state) {
  Store& store = roomy_store();
  std::mt19937_64 random(std::random_device{}());
  KeyText text;
  for ([[maybe_unused]] auto iteration : state) {
    get(store, make_key(store, text, random() % item_count));
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(single_get)->ThreadRange(1, 2)->UseRealTime();

void hot_counter(benchmark::State& state) {
  Store& store = roomy_store();
  const Key key = store.key("seq::user");
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(store.count(key, {.initial = 1001}));
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(hot_counter)->ThreadRange(1, 2)->UseRealTime();

}  // namespace
}  // namespace saekin::storage
