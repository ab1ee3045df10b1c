add_library(saekin_load STATIC
  load/client.cpp
  load/command_line.cpp
  load/dataset.cpp
  load/histogram.cpp
  load/reply_reader.cpp
  load/report.cpp
  load/runner.cpp
  load/sender.cpp
  load/socket.cpp
  load/trace_file.cpp
  load/trials/trial_client.cpp
  load/trials/trials.cpp
  load/trials/user_table.cpp
  load/workloads/accounts.cpp
  load/workloads/documents.cpp
  load/workloads/items.cpp
  load/workloads/lists.cpp
  load/workloads/shop.cpp
  load/workloads/shop_data.cpp)
group_by_folder(saekin_load)
target_link_libraries(saekin_load
  PUBLIC saekin_client saekin_protocol
  PRIVATE asio CLI11::CLI11 fmt::fmt LibLZMA::LibLZMA nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(saekin_load PRIVATE SAEKIN_VERSION="${PROJECT_VERSION}")

add_executable(saekin-bench load/main.cpp)
target_link_libraries(saekin-bench PRIVATE saekin_load)

if(SAEKIN_BUILD_BENCHMARKS)
  add_executable(canned-server canned_server.cpp)
  target_link_libraries(canned-server PRIVATE saekin_protocol asio)

  find_package(benchmark REQUIRED)
  add_executable(microbenchmarks
    micro/binary_codec.cpp micro/sign_ups.cpp micro/store.cpp micro/text_codec.cpp)
  group_by_folder(microbenchmarks)
  target_link_libraries(microbenchmarks
    PRIVATE saekin_protocol saekin_storage benchmark::benchmark_main fmt::fmt)
endif()
