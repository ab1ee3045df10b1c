// The part of HTTP/1.1 that the metrics port, the management calls and the client of etcd need.
// Boost.Beast parses and writes the messages.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace saekin::protocol::http {

// A request may have this many bytes, including its body.
inline constexpr size_t request_bytes_max = size_t{16} * 1024;
inline constexpr size_t response_bytes_max = size_t{1024} * 1024;

enum class Status : uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  too_large = 431,
  unavailable = 503,
};

struct Request {
  std::string method;
  std::string path;  // The query is left out.
  // These two come from Basic authentication, and are empty without it.
  std::string user;
  std::string password;
  bool has_login = false;
  bool is_from_browser = false;  // It has the header Origin.
  bool keeps_alive = false;
  std::string body{};
  size_t bytes = 0;  // This is the size of the whole request.
};

// A request that this side sends. Its body is JSON.
struct Post {
  std::string path;
  std::string body;
  std::string authorization{};
};

struct Response {
  Status status = Status::ok;
  std::string body{};
  std::string content_type = "text/plain; charset=utf-8";
  std::vector<std::pair<std::string, std::string>> other_fields{};
};

enum class Parsing : uint8_t { complete, incomplete, malformed, too_large };

// Parses the request at the start of `bytes`. It fills in `request` only if that is complete.
Parsing parse_request(std::string_view bytes, Request& request);
// Does the same for the only request of a connection, whose lines may end in LF alone.
Parsing parse_only_request(std::string_view bytes, Request& request);

// Returns the segments of a path, or the fields of a form. They are percent-decoded.
std::vector<std::string> segments_of(const std::string& path);
std::map<std::string, std::string> fields_of_form(const std::string& body);

// The response ends the connection unless the request keeps it alive. The answer to HEAD has no
// body.
std::string encode_response(const Response& response, const Request& request);

std::string encode_post(const Post& post, const std::string& host);
// Fills in the status and the body, and only if the response is complete.
Parsing parse_response(std::string_view bytes, Response& response);

}  // namespace saekin::protocol::http
