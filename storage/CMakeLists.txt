add_library(saekin_storage STATIC
  changes.cpp
  counter.cpp
  disk/copy.cpp
  disk/data_folder.cpp
  disk/files/entry.cpp
  disk/files/file_name.cpp
  disk/files/file_reader.cpp
  disk/files/file_writer.cpp
  disk/files/layout.cpp
  disk/files/posix_folder.cpp
  disk/journal.cpp
  disk/lease.cpp
  disk/loading/adoption.cpp
  disk/loading/headroom.cpp
  disk/loading/orphans.cpp
  disk/loading/replay.cpp
  disk/loading/rule_changes.cpp
  disk/loading/survey.cpp
  disk/shard_journal.cpp
  disk/snapshot.cpp
  edit.cpp
  item_space.cpp
  items/item_records.cpp
  items/table.cpp
  json/body.cpp
  json/path.cpp
  json/splice.cpp
  json/text.cpp
  json/validity.cpp
  key.cpp
  memory/block_pool.cpp
  memory/cells.cpp
  memory/log.cpp
  place.cpp
  reclaimer.cpp
  rules/children.cpp
  rules/hand_written.cpp
  rules/list_index.cpp
  rules/lookup.cpp
  rules/pages.cpp
  rules/record_indexes.cpp
  rules/records.cpp
  rules/rule.cpp
  rules/rulebook.cpp
  rules/sequence.cpp
  rules/sorted_lists.cpp
  rules/tally.cpp
  rules/terms.cpp
  rules/unicode.cpp
  rules/unique_index.cpp
  shard.cpp
  shard_mutex.cpp
  store.cpp)
group_by_folder(saekin_storage)
target_link_libraries(saekin_storage
  PUBLIC Threads::Threads
  PRIVATE absl::btree absl::inlined_vector absl::strings nlohmann_json::nlohmann_json
    simdjson::simdjson ${UTF8PROC_LIBRARY})
# xxHash is compiled in from its header.
target_include_directories(saekin_storage SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# Even in a debug build, or the tests that fill the store would take minutes.
target_compile_options(saekin_storage PRIVATE $<$<CONFIG:Debug>:-O1>)
