find_package(GTest REQUIRED)
include(GoogleTest)

# The tests' own code need not be fast, and this halves the time to compile it.
add_compile_options($<$<CONFIG:Release>:-O1>)
set(CMAKE_UNITY_BUILD ON)

add_executable(unit_tests
  bench/dataset_test.cpp
  bench/histogram_test.cpp
  protocol/binary_test.cpp
  protocol/buffer_test.cpp
  server/binary_session_test.cpp
  server/buffer_budget_test.cpp
  server/machine_test.cpp
  server/messages_test.cpp
  server/options_test.cpp
  server/rules_file_test.cpp
  server/text_session_test.cpp
  server/users_test.cpp
  server/work_budget_test.cpp
  storage/counter_test.cpp
  storage/engine/transaction_test.cpp
  storage/index/sorted_lists_test.cpp
  storage/orders/batch_test.cpp
  storage/orders/model_test.cpp
  storage/orders/references_test.cpp
  storage/orders/rule_change_test.cpp
  storage/orders/views_test.cpp
  storage/recovery/compaction_test.cpp
  storage/recovery/crash_test.cpp
  storage/recovery/damage_test.cpp
  storage/recovery/delta_test.cpp
  storage/recovery/full_disk_test.cpp
  storage/recovery/index_memory_test.cpp
  storage/recovery/journal_file_test.cpp
  storage/recovery/lanes_test.cpp
  storage/recovery/manifest_test.cpp
  storage/recovery/memory_folder.cpp
  storage/recovery/new_rules_test.cpp
  storage/recovery/restart_test.cpp
  storage/recovery/upgrade_test.cpp
  storage/replica/replica_test.cpp
  storage/json/body_test.cpp
  storage/json/model_test.cpp
  storage/lock_test.cpp
  storage/memory_test.cpp
  storage/model_test.cpp
  storage/rules/kept_memory_test.cpp
  storage/rules/lists_test.cpp
  storage/rules/model_test.cpp
  storage/rules/index_keys_test.cpp
  storage/store_test.cpp
  storage/table_test.cpp
  storage/value_loan_test.cpp
  storage/walk_test.cpp)
group_by_folder(unit_tests)
target_link_libraries(unit_tests
  PRIVATE saekin_load saekin_server GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(unit_tests PRIVATE SAEKIN_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(allocation_tests
  storage/recovery/memory_folder.cpp storage/rules/failing_allocations_test.cpp)
target_link_libraries(allocation_tests
  PRIVATE saekin_storage GTest::gtest_main nlohmann_json::nlohmann_json)
gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)

add_executable(thread_tests
  storage/orders/threads_test.cpp storage/rules/threads_test.cpp storage/threads_test.cpp)
target_link_libraries(thread_tests
  PRIVATE saekin_storage GTest::gtest_main nlohmann_json::nlohmann_json)
gtest_discover_tests(thread_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS threads)

add_executable(simulation
  simulation/cluster.cpp simulation/machine.cpp simulation/scenario.cpp simulation/simulation_test.cpp)
group_by_folder(simulation)
target_link_libraries(simulation PRIVATE saekin_replication GTest::gtest_main)
gtest_discover_tests(simulation DISCOVERY_MODE PRE_TEST PROPERTIES LABELS simulation)

if(SAEKIN_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()

add_library(faulty_sync MODULE blackbox/faulty_sync.cpp)
set_target_properties(faulty_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Prefer the system's Python, because the packaged client libraries are installed for it.
find_program(SAEKIN_PYTHON python3 HINTS /usr/bin REQUIRED)

# Adds a test that runs blackbox/test_NAME.py against the programs of this build. Any further
# arguments are the test's labels. A test of `other-programs` adds nothing under a sanitizer.
function(add_blackbox_test name)
  add_test(NAME blackbox.${name}
    COMMAND ${SAEKIN_PYTHON} -B -m pytest -q -p no:cacheprovider blackbox/test_${name}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(blackbox.${name} PROPERTIES
    ENVIRONMENT SAEKIN_TEST_BUILD=${PROJECT_BINARY_DIR}
    LABELS "${ARGN}")
endfunction()

add_blackbox_test(binary)
add_blackbox_test(cli)
add_blackbox_test(cli_files)
add_blackbox_test(cli_operations)
add_blackbox_test(cli_transfers)
add_blackbox_test(cluster threads)
add_blackbox_test(cluster_examples other-programs)
add_blackbox_test(collections threads)
add_blackbox_test(concurrency threads)
add_blackbox_test(connections threads)
add_blackbox_test(couchbase threads)
add_blackbox_test(crashes threads)
add_blackbox_test(data_dir threads)
add_blackbox_test(differential_binary)
add_blackbox_test(differential_text)
add_blackbox_test(disk_faults)
add_blackbox_test(failover)
add_blackbox_test(health)
add_blackbox_test(inspection)
add_blackbox_test(lifecycle threads)
add_blackbox_test(limits)
add_blackbox_test(linearizability threads)
add_blackbox_test(load_generator other-programs)
add_blackbox_test(log)
add_blackbox_test(login threads)
add_blackbox_test(long_values threads)
add_blackbox_test(memcached_flags)
add_blackbox_test(metrics threads)
add_blackbox_test(orders threads)
add_blackbox_test(resident_memory resident-memory)
add_blackbox_test(rights)
add_blackbox_test(rule_changes threads)
add_blackbox_test(rules)
add_blackbox_test(scans)
add_blackbox_test(several_nodes other-programs)
add_blackbox_test(small_disk)
add_blackbox_test(soak resident-memory)
add_blackbox_test(staging threads)
add_blackbox_test(statistics threads)
add_blackbox_test(text)
add_blackbox_test(tls threads)
add_blackbox_test(tools other-programs)
add_blackbox_test(trials other-programs)
add_blackbox_test(upgrade)
add_blackbox_test(xattrs)
