#include "protocol/http/message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>
#include <tuple>

namespace saekin::protocol::http {
namespace {

namespace beast = boost::beast::http;

void read_basic_login(const std::string& authorization, Request& request) {
  const std::string scheme = "Basic ";
  std::string login;
  if (absl::StartsWithIgnoreCase(authorization, scheme) &&
      absl::Base64Unescape(authorization.substr(scheme.size()), &login)) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(login, absl::MaxSplits(':', 1));
    std::tie(request.user, request.password) = parts;
    request.has_login = true;
  }
}

// A request that has come through a proxy names the scheme and the host as well.
std::string path_in(std::string target) {
  target.resize(std::min(target.size(), target.find('?')));
  if (const size_t scheme_end = target.find("://"); scheme_end < target.find('/')) {
    target.erase(0, target.find('/', scheme_end + 3));
  }
  return target;
}

// A % that no two hexadecimal digits follow stands for itself.
std::string percent_decoded(const std::string& text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string digits = text.substr(at + 1, 2);
    if (text[at] == '%' && digits.size() == 2 &&
        std::ranges::all_of(digits, absl::ascii_isxdigit)) {
      decoded += absl::HexStringToBytes(digits);
      at += digits.size();
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

Parsing parse(std::string_view bytes, uint32_t bytes_max, auto& parser, size_t& parsed_bytes) {
  parser.eager(true);
  parser.header_limit(bytes_max);
  parser.body_limit(bytes_max);
  boost::system::error_code error;
  bytes = bytes.substr(0, bytes_max);
  parsed_bytes = parser.put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);

  if (error == beast::error::header_limit || error == beast::error::body_limit) {
    return Parsing::too_large;
  }
  if (error && error != beast::error::need_more) {
    return Parsing::malformed;
  }
  if (!parser.is_done()) {
    return bytes.size() < bytes_max ? Parsing::incomplete : Parsing::too_large;
  }
  return Parsing::complete;
}

}  // namespace

Parsing parse_request(std::string_view bytes, Request& request) {
  beast::request_parser<beast::string_body> parser;
  if (const Parsing result = parse(bytes, request_bytes_max, parser, request.bytes);
      result != Parsing::complete) {
    return result;
  }
  request.method = std::string(parser.get().method_string());
  request.path = path_in(std::string(parser.get().target()));
  read_basic_login(std::string(parser.get()[beast::field::authorization]), request);
  request.is_from_browser = parser.get().count(beast::field::origin) != 0;
  request.keeps_alive = parser.get().keep_alive();
  request.body = std::move(parser.get().body());
  return Parsing::complete;
}

// A bare LF counts as a line end. The first pair keeps an existing CRLF from gaining a second CR.
Parsing parse_only_request(std::string_view bytes, Request& request) {
  const Parsing result = parse_request(
      absl::StrReplaceAll(std::string(bytes), {{"\r\n", "\r\n"}, {"\n", "\r\n"}}), request);
  request.keeps_alive = false;
  return result;
}

std::vector<std::string> segments_of(const std::string& path) {
  std::vector<std::string> segments = absl::StrSplit(path, '/', absl::SkipEmpty());
  std::ranges::transform(segments, segments.begin(), percent_decoded);
  return segments;
}

std::map<std::string, std::string> fields_of_form(const std::string& body) {
  std::map<std::string, std::string> fields;
  const std::string text = absl::StrReplaceAll(body, {{"+", " "}});
  for (const auto field : absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(field, absl::MaxSplits('=', 1));
    fields[percent_decoded(parts.first)] = percent_decoded(parts.second);
  }
  return fields;
}

std::string encode_response(const Response& response, const Request& request) {
  beast::response<beast::string_body> message;
  message.result(static_cast<unsigned>(response.status));
  message.set(beast::field::content_type, response.content_type);
  for (const auto& [name, value] : response.other_fields) {
    message.set(name, value);
  }
  message.keep_alive(request.keeps_alive);
  message.content_length(response.body.size());

  std::ostringstream text;
  text << message.base() << (request.method == "HEAD" ? "" : response.body);
  return text.str();
}

std::string encode_post(const Post& post, const std::string& host) {
  constexpr unsigned version = 11;
  beast::request<beast::string_body> message(beast::verb::post, post.path, version);
  message.set(beast::field::host, host);
  message.set(beast::field::content_type, "application/json");
  if (!post.authorization.empty()) {
    message.set(beast::field::authorization, post.authorization);
  }
  message.content_length(post.body.size());

  std::ostringstream text;
  text << message.base() << post.body;
  return text.str();
}

Parsing parse_response(std::string_view bytes, Response& response) {
  beast::response_parser<beast::string_body> parser;
  size_t parsed_bytes = 0;
  const Parsing result = parse(bytes, response_bytes_max, parser, parsed_bytes);
  if (result == Parsing::complete) {
    response = {static_cast<Status>(parser.get().result_int()), std::move(parser.get().body())};
  }
  return result;
}

}  // namespace saekin::protocol::http
