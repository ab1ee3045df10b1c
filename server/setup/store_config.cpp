#include "server/setup/store_config.h"

#include <chrono>
#include <random>

namespace saekin::server {
namespace {

// Clients cannot choose keys that collide if they cannot know the seed.
uint64_t random_seed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

// An SDK keeps a collection's id across a restart. If the server has lost its data, ids that start
// at a random number are still almost certain to be new.
storage::CollectionId random_collection_id() {
  return storage::first_collection_id + random_seed() % (storage::collection_id_max / 2);
}

}  // namespace

storage::StoreConfig store_config_for(const Options& options) {
  return {.memory_bytes = options.memory_bytes,
          .memory_bytes_ceiling = options.memory_bytes_ceiling,
          .item_bytes_max = options.item_bytes_max,
          .evict = options.evict,
          .threads = options.threads,
          .hash_seed = random_seed(),
          .start_time = std::chrono::system_clock::now(),
          .rules = options.rules,
          .collections = options.collections,
          .next_collection_id = random_collection_id()};
}

}  // namespace saekin::server
