#include "server/cluster/etcd_client.h"

#include <absl/strings/escaping.h>
#include <curl/curl.h>

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "server/cluster/state_text.h"
#include "server/setup/text_file.h"
#include "storage/base/unicode.h"

namespace saekin::server {
namespace {

using nlohmann::json;

constexpr long milliseconds_per_attempt = 500;
constexpr size_t reply_bytes_max = mebibyte;
constexpr long http_ok = 200;
constexpr long http_unauthorized = 401;

std::string in_base64(const std::string& bytes) {
  return absl::Base64Escape(bytes);
}

std::string bytes_in(const json& pair, const char* name) {
  std::string bytes;
  absl::Base64Unescape(pair.value(name, ""), &bytes);
  return bytes;
}

size_t collect(char* bytes, size_t /*size*/, size_t count, void* body) {
  std::string& text = *static_cast<std::string*>(body);
  return text.append(bytes, count).size() <= reply_bytes_max ? count : 0;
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

json parse_reply(long status, const std::string& body) {
  constexpr size_t quoted_bytes_max = 200;
  const json reply = json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (status == http_ok && reply.contains("header")) {
    return reply;
  }
  const bool has_message = reply.contains("message") && reply["message"].is_string();
  const std::string words = has_message ? reply["message"].get<std::string>() : body;
  throw std::runtime_error("HTTP " + std::to_string(status) + ' ' +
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
    : options_(options),
      prefix_("/saekin/" + options.name + '/'),
      login_request_(options.etcd_auth_file.empty() ? ""
                                                    : login_request_from(options.etcd_auth_file)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* const curl = curl_.get();
  if (curl == nullptr) {
    throw std::bad_alloc();
  }
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds_per_attempt);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
  for (const auto& [option, file] : {std::pair{CURLOPT_CAINFO, &options_.etcd_ca_file},
                                     {CURLOPT_SSLCERT, &options_.etcd_cert_file},
                                     {CURLOPT_SSLKEY, &options_.etcd_key_file}}) {
    if (!file->empty()) {
      curl_easy_setopt(curl, option, file->c_str());
    }
  }
}

EtcdClient::Contents EtcdClient::read() {
  const json reply = call("kv/range", range_of_keys());
  return interpret([&] { return contents_in(reply); });
}

EtcdClient::Contents EtcdClient::swap(const std::optional<replication::State>& expected,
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

void EtcdClient::register_node(const replication::NodeAddress& address) {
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
      contents.nodes.push_back(
          decode_address(key.substr(nodes_prefix.size()), bytes_in(pair, "value")));
    }
  }
  return contents;
}

json EtcdClient::call(const std::string& method, const json& request) {
  const std::string body = request.dump();
  std::string failures;
  for (size_t attempts = 0; attempts < options_.etcd_urls.size(); ++attempts) {
    const std::string& url = options_.etcd_urls[url_index_];
    try {
      return interpret([&] { return call_at(url, method, body); });
    } catch (const std::runtime_error& error) {
      failures += (failures.empty() ? "" : "; ") + url + ": " + error.what();
    }
    url_index_ = (url_index_ + 1) % options_.etcd_urls.size();
  }
  throw std::runtime_error("cannot use etcd at " + failures);
}

// A token ends when etcd restarts, and when its users change.
json EtcdClient::call_at(const std::string& url, const std::string& method,
                         const std::string& body) {
  Reply reply{http_unauthorized, ""};
  if (login_request_.empty() || !token_.empty()) {
    reply = post(url + "/v3/" + method, body, token_);
  }
  if (!login_request_.empty() && reply.status == http_unauthorized) {
    const Reply login = post(url + "/v3/auth/authenticate", login_request_, "");
    token_ = parse_reply(login.status, login.body).at("token").get<std::string>();
    reply = post(url + "/v3/" + method, body, token_);
  }
  if (reply.status != http_ok) {
    token_.clear();
  }
  return parse_reply(reply.status, reply.body);
}

EtcdClient::Reply EtcdClient::post(const std::string& url, const std::string& body,
                                   const std::string& token) {
  CURL* const curl = curl_.get();
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, ("Authorization: " + token).c_str()), curl_slist_free_all);
  Reply reply{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, token.empty() ? nullptr : headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    throw std::runtime_error(curl_easy_strerror(code));
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

}  // namespace saekin::server
