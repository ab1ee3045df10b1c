add_library(saekin_storage STATIC
  changes.cpp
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
group_by_folder(saekin_storage)
target_link_libraries(saekin_storage PUBLIC Threads::Threads)
# xxHash is compiled in from its header.
target_include_directories(saekin_storage SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# Even in a debug build, or the tests that fill the store would take minutes.
target_compile_options(saekin_storage PRIVATE $<$<CONFIG:Debug>:-O1>)
