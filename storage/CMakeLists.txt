add_library(saekin_storage STATIC
  counter.cpp
  items/item_records.cpp
  items/table.cpp
  key.cpp
  memory/block_pool.cpp
  memory/log.cpp
  reclaimer.cpp
  shard.cpp
  shard_mutex.cpp
  store.cpp)
target_link_libraries(saekin_storage PUBLIC Threads::Threads)
# xxHash is compiled in from its header.
target_include_directories(saekin_storage SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
