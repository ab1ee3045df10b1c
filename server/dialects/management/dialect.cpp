#include "server/dialects/management/dialect.h"

#include <cctype>

#include "server/dialects/management/routes.h"

namespace saekin::server {
namespace {

namespace http = protocol::http;

std::optional<http::Response> refusal_of(http::Parsing parsing, const http::Request& request,
                                         Context& context) {
  if (parsing == http::Parsing::too_large) {
    return management::error(http::Status::too_large, "the request is over 16 KiB");
  }
  if (parsing == http::Parsing::malformed) {
    return management::error(http::Status::bad_request, "the request is not valid HTTP/1.1");
  }
  if (request.is_from_browser) {
    return management::error(http::Status::forbidden, "a web page may not manage the server");
  }
  const bool needs_check = request.has_login && context.credentials.requires_login();
  if (!request.has_login ||
      (needs_check && !context.executor.log_in(protocol::Login{request.user, request.password}))) {
    http::Response response = management::error(http::Status::unauthorized, "a login is needed");
    response.other_fields.emplace_back("WWW-Authenticate", R"(Basic realm="saekin")");
    return response;
  }
  return std::nullopt;
}

}  // namespace

// No command of the text protocol starts with a capital letter.
std::optional<bool> starts_as_http(std::string_view input) {
  if (input.empty() || std::isupper(static_cast<unsigned char>(input.front())) == 0) {
    return false;
  }
  const size_t line_end = input.find('\n');
  if (line_end == std::string_view::npos && input.size() < http::request_bytes_max) {
    return std::nullopt;
  }
  return input.substr(0, line_end).find(" HTTP/") != std::string_view::npos;
}

Progress serve_management(std::string_view input, const ListenerInfo& listener_info,
                          Context& context, protocol::Buffer& output) {
  http::Request request;
  const http::Parsing parsing = http::parse_request(input, request);
  if (parsing == http::Parsing::incomplete) {
    return {};
  }
  if (const std::optional<http::Response> refusal = refusal_of(parsing, request, context)) {
    request.keeps_alive = false;
    output.append(http::encode_response(*refusal, request));
    return {.pause = Pause::finished, .complaint = "its HTTP request was refused"};
  }

  output.append(
      http::encode_response(management::answer(request, listener_info, context), request));
  if (!request.keeps_alive) {
    return {request.bytes, Pause::finished};
  }
  return {request.bytes, request.bytes < input.size() ? Pause::turn_over : Pause::needs_input};
}

}  // namespace saekin::server
