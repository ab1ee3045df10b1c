add_library(saekin_server STATIC
  commands/binary_handlers.cpp
  commands/binary_session.cpp
  commands/commands.cpp
  commands/statistics.cpp
  network/buffer_budget.cpp
  network/connection.cpp
  network/listener.cpp
  network/listening_sockets.cpp
  network/socket.cpp
  network/worker.cpp
  server.cpp
  setup/command_line.cpp
  setup/machine.cpp
  setup/process.cpp)
group_by_folder(saekin_server)
target_link_libraries(saekin_server
  PUBLIC saekin_protocol saekin_storage
  PRIVATE asio CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(saekin_server PUBLIC SAEKIN_VERSION="${PROJECT_VERSION}")

add_executable(saekin main.cpp)
target_link_libraries(saekin PRIVATE saekin_server spdlog::spdlog)
