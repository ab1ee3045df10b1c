# The protocol is a library of its own, so that the simulation links nothing else.
add_library(saekin_replication STATIC
  replication/election.cpp
  replication/follower.cpp
  replication/leader.cpp
  replication/node.cpp
  replication/state_keeper.cpp
  replication/stream_start.cpp
  replication/wire.cpp)
group_by_folder(saekin_replication)
target_link_libraries(saekin_replication PUBLIC saekin_protocol)

add_library(saekin_server STATIC
  cluster/cluster.cpp
  cluster/cluster_jobs.cpp
  cluster/etcd_client.cpp
  cluster/etcd_port.cpp
  cluster/membership_file.cpp
  cluster/peer_network.cpp
  cluster/settings.cpp
  cluster/state_text.cpp
  cluster/store_log.cpp
  cluster/streams.cpp
  dialects/binary/dialect.cpp
  dialects/binary/handlers.cpp
  dialects/couchbase/bucket.cpp
  dialects/couchbase/bucket_requests.cpp
  dialects/couchbase/connecting.cpp
  dialects/couchbase/dialect.cpp
  dialects/couchbase/document.cpp
  dialects/couchbase/documents.cpp
  dialects/couchbase/exchange.cpp
  dialects/couchbase/open_scans.cpp
  dialects/couchbase/sasl.cpp
  dialects/couchbase/scan.cpp
  dialects/couchbase/scan_requests.cpp
  dialects/couchbase/subdocuments.cpp
  dialects/couchbase/virtual_attributes.cpp
  dialects/management/dialect.cpp
  dialects/management/routes.cpp
  dialects/session.cpp
  dialects/text/admin_handlers.cpp
  dialects/text/backup_reply.cpp
  dialects/text/classic_handlers.cpp
  dialects/text/dialect.cpp
  dialects/text/dump.cpp
  dialects/text/exchange.cpp
  dialects/text/key_listing.cpp
  dialects/text/meta_exchange.cpp
  dialects/text/meta_handlers.cpp
  dialects/text/rule_handlers.cpp
  dialects/value_gap.cpp
  durability/backup.cpp
  durability/folder_jobs.cpp
  durability/persistence.cpp
  durability/reply_gate.cpp
  durability/snapshotter.cpp
  execute/executor.cpp
  execute/executor_rights.cpp
  execute/hot_keys.cpp
  execute/key_statistics.cpp
  execute/large_keys.cpp
  execute/request_watch.cpp
  execute/rule_requests.cpp
  execute/statistics.cpp
  monitoring/health.cpp
  monitoring/metrics.cpp
  monitoring/metrics_port.cpp
  network/background_work.cpp
  network/buffer_budget.cpp
  network/connection.cpp
  network/http_client.cpp
  network/http_exchange.cpp
  network/http_server.cpp
  network/listener.cpp
  network/listening_sockets.cpp
  network/peer_link.cpp
  network/relay.cpp
  network/socket.cpp
  network/tls_stream.cpp
  network/transport.cpp
  network/worker.cpp
  security/credentials.cpp
  security/rights.cpp
  security/scram.cpp
  security/tls_context.cpp
  security/users.cpp
  serve.cpp
  server.cpp
  setup/cluster_options.cpp
  setup/command_line.cpp
  setup/config_file.cpp
  setup/daemon.cpp
  setup/environment.cpp
  setup/extended.cpp
  setup/index_rules.cpp
  setup/key_claims.cpp
  setup/logging.cpp
  setup/machine.cpp
  setup/option_table.cpp
  setup/process.cpp
  setup/read_options.cpp
  setup/rules_file.cpp
  setup/store_config.cpp
  setup/strings.cpp
  setup/text_file.cpp
  setup/values.cpp
  start_log.cpp)
group_by_folder(saekin_server)
target_link_libraries(saekin_server
  PUBLIC saekin_protocol saekin_replication saekin_storage
  PRIVATE absl::btree absl::strings asio CLI11::CLI11 nlohmann_json::nlohmann_json OpenSSL::SSL
    prometheus-cpp::core spdlog::spdlog tomlplusplus::tomlplusplus ${ISAL_LIBRARY})
target_compile_definitions(saekin_server PUBLIC SAEKIN_VERSION="${PROJECT_VERSION}")

add_executable(saekin main.cpp)
target_link_libraries(saekin PRIVATE saekin_server)
