# Only the fuzz preset links the fuzz targets, because that needs Clang. The lint preset still
# checks their sources.
add_library(fuzz_support OBJECT conversation.cpp entry.cpp ../storage/recovery/memory_folder.cpp)
target_link_libraries(fuzz_support
  PUBLIC saekin_server absl::strings GTest::gtest nlohmann_json::nlohmann_json spdlog::spdlog)
target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)

add_custom_target(fuzzers)
foreach(target batch binary collections couchbase journal json management options pages peer scram text)
  add_executable(fuzz-${target} ${target}.cpp)
  target_link_libraries(fuzz-${target} PRIVATE fuzz_support)
  add_dependencies(fuzzers fuzz-${target})
endforeach()
