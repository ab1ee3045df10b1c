#include "server/cluster/etcd_client.h"

#include <absl/strings/escaping.h>

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "server/cluster/state_text.h"
#include "server/setup/text_file.h"
#include "storage/base/unicode.h"

namespace saekin::server {
namespace {

using nlohmann::json;
namespace http = protocol::http;

constexpr std::chrono::milliseconds attempt_time_max{500};

std::string in_base64(const std::string& bytes) {
  return absl::Base64Escape(bytes);
}

std::string bytes_in(const json& pair, const char* name) {
  std::string bytes;
  absl::Base64Unescape(pair.value(name, ""), &bytes);
  return bytes;
}

std::string login_request_from(const std::string& path) {
  const std::vector<Line> lines = read_lines(path);
  const size_t colon = lines.size() == 1 ? lines.front().text.find(':') : std::string::npos;
  if (colon == std::string::npos || !storage::is_utf8(lines.front().text)) {
    throw std::runtime_error(path + ": expected one line of UTF-8, as user:password");
  }
  const std::string& line = lines.front().text;
  return json{{"name", line.substr(0, colon)}, {"password", line.substr(colon + 1)}}.dump();
}

json parse_reply(const http::Response& response) {
  const std::string& body = response.body;
  constexpr size_t quoted_bytes_max = 200;
  json reply = json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (response.status == http::Status::ok && reply.contains("header")) {
    return reply;
  }
  const bool has_message = reply.contains("message") && reply["message"].is_string();
  const std::string words = has_message ? reply["message"].get<std::string>() : body;
  throw std::runtime_error("HTTP " + std::to_string(static_cast<int>(response.status)) + ' ' +
                           storage::quote(words.substr(0, quoted_bytes_max)));
}

// The gateway's replies come from outside, so one of an unexpected shape is an ordinary failure.
auto interpret(auto read_reply) {
  try {
    return read_reply();
  } catch (const json::exception&) {
    throw std::runtime_error("etcd's reply has an unexpected shape");
  }
}

}  // namespace

EtcdClient::EtcdClient(const ClusterOptions& options)
    : prefix_("/saekin/" + options.name + '/'),
      login_request_(options.etcd_auth_file.empty() ? ""
                                                    : login_request_from(options.etcd_auth_file)) {
  for (const Url& url : options.etcd_urls) {
    servers_.emplace_back(url, url.uses_tls ? load_etcd_tls_context(options) : nullptr);
  }
}

EtcdClient::Contents EtcdClient::read() {
  const json reply = call("kv/range", range_of_keys());
  return interpret([&] { return contents_in(reply); });
}

EtcdClient::Contents EtcdClient::compare_and_swap(const std::optional<replication::State>& expected,
                                                  const replication::State& next) {
  const std::string key = in_base64(prefix_ + "state");
  const json comparison =
      expected
          ? json{{"key", key}, {"target", "VALUE"}, {"value", in_base64(expected->stored_text)}}
          : json{{"key", key}, {"target", "CREATE"}, {"create_revision", 0}};
  const json put{{"request_put", {{"key", key}, {"value", in_base64(encode_state(next))}}}};
  const json get{{"request_range", range_of_keys()}};
  const json reply = call("kv/txn", {{"compare", json::array({comparison})},
                                     {"success", json::array({get, put})},
                                     {"failure", json::array({get})}});
  return interpret([&] {
    Contents contents = contents_in(reply.at("responses").at(0).at("response_range"));
    if (reply.value("succeeded", false)) {
      contents.state = decode_state(encode_state(next));
      contents.was_swapped = true;
    }
    return contents;
  });
}

void EtcdClient::update(const std::function<void(replication::State&)>& change) {
  constexpr int attempts_max = 10;
  for (int attempts = 0; attempts < attempts_max; ++attempts) {
    const std::optional<replication::State> state = read().state;
    if (!state) {
      throw std::runtime_error("etcd has no cluster of this name");
    }
    replication::State next = *state;
    change(next);
    ++next.version;
    if (compare_and_swap(state, next).was_swapped) {
      return;
    }
  }
  throw std::runtime_error("the cluster's state keeps changing; try again");
}

void EtcdClient::register_node(const NodeAddress& address) {
  call("kv/put", {{"key", in_base64(prefix_ + "nodes/" + address.node)},
                  {"value", in_base64(encode_address(address))}});
}

json EtcdClient::range_of_keys() const {
  std::string end = prefix_;
  ++end.back();
  return {{"key", in_base64(prefix_)}, {"range_end", in_base64(end)}};
}

EtcdClient::Contents EtcdClient::contents_in(const json& range) const {
  const std::string nodes_prefix = prefix_ + "nodes/";
  Contents contents;
  for (const json& pair : range.value("kvs", json::array())) {
    const std::string key = bytes_in(pair, "key");
    if (key == prefix_ + "state") {
      contents.state = decode_state(bytes_in(pair, "value"));
    } else if (key.starts_with(nodes_prefix)) {
      if (auto address = decode_address(key.substr(nodes_prefix.size()), bytes_in(pair, "value"))) {
        contents.nodes.push_back(std::move(*address));
      }
    }
  }
  return contents;
}

json EtcdClient::call(const std::string& method, const json& request) {
  const std::string body = request.dump();
  std::string failures;
  for (size_t attempts = 0; attempts < servers_.size(); ++attempts) {
    HttpClient& server = servers_[server_index_];
    try {
      return interpret([&] { return call_at(server, method, body); });
    } catch (const std::runtime_error& error) {
      failures += (failures.empty() ? "" : "; ") + server.url().text() + ": " + error.what();
    }
    server_index_ = (server_index_ + 1) % servers_.size();
  }
  throw std::runtime_error("cannot use etcd at " + failures);
}

// A token ends when etcd restarts, and when its users change.
json EtcdClient::call_at(HttpClient& server, const std::string& method, const std::string& body) {
  http::Response response{http::Status::unauthorized};
  if (login_request_.empty() || !token_.empty()) {
    response = server.post({"/v3/" + method, body, token_}, attempt_time_max);
  }
  if (!login_request_.empty() && response.status == http::Status::unauthorized) {
    const http::Response login =
        server.post({"/v3/auth/authenticate", login_request_}, attempt_time_max);
    token_ = parse_reply(login).at("token").get<std::string>();
    response = server.post({"/v3/" + method, body, token_}, attempt_time_max);
  }
  if (response.status != http::Status::ok) {
    token_.clear();
  }
  return parse_reply(response);
}

}  // namespace saekin::server
