#include <memory>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "storage/store.h"

namespace saekin::storage {
namespace {

constexpr int64_t sign_ups_per_thread = 500'000;

// The store has the sequence, the unique index and the list index of docs/examples/accounts.toml.
std::unique_ptr<Store> make_account_store() {
  const IndexSchema email{
      .lookup = "email::", .field = {"email"}, .unique = true, .ignore_case = true};
  const IndexSchema city{.lookup = "city::", .field = {"address", "city"}};
  const Schema rules{.sequences = {{"seq::user", 1001}},
                     .records = {{.prefix = "user::", .indexes = {email, city}}}};
  return std::make_unique<Store>(
      StoreConfig{.memory_bytes = size_t{1} << 30U, .threads = 2, .rules = rules});
}

bool sign_up(Store& store) {
  const uint64_t id = store.count(store.key("seq::user"), {}).number;
  const std::string key = fmt::format("user::{}", id);
  const std::string profile = fmt::format(
      R"({{"email":"user{}@example.com","address":{{"city":"도시{}"}},"about":"{:.<120}"}})", id,
      id % 1000, "");
  const Write write{.mode = WriteMode::add, .contents = {profile}};
  return store.write(store.key(key), write).outcome == Outcome::ok;
}

// The library makes the threads wait for each other at the start and at the end of the loop.
void sign_ups(benchmark::State& state) {
  static std::unique_ptr<Store> store;
  if (state.thread_index() == 0) {
    store = make_account_store();
  }
  for ([[maybe_unused]] auto iteration : state) {
    if (!sign_up(*store)) {
      state.SkipWithError("a sign-up was refused");
      break;
    }
  }
  state.SetItemsProcessed(state.iterations());
}
BENCHMARK(sign_ups)->Iterations(sign_ups_per_thread)->ThreadRange(1, 2)->UseRealTime();

}  // namespace
}  // namespace saekin::storage
