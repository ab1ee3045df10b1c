#include "cli/remote/collections.h"

#include <stdexcept>

#include <fmt/format.h>

#include "cli/local/failure.h"
#include "cli/remote/text_replies.h"
#include "client/connection.h"
#include "protocol/http/message.h"
#include "protocol/text/key_spelling.h"
#include "storage/json/body.h"
#include "storage/schema/collections.h"

namespace saekin::cli {
namespace {

namespace http = protocol::http;

// Makes a management call. Even a server without users wants a login for one, and accepts any.
http::Response post_form(const Server& server, const std::string& path, const std::string& form) {
  const client::Target& target = server.target;
  protocol::Buffer authorization;
  authorization.append("Basic ");
  protocol::text::write_base64(
      authorization, target.user.empty() ? "any:any" : target.user + ':' + target.password);
  const http::Post post{"/pools/default/buckets/" + percent_encoded(server.bucket) + path, form,
                        std::string(authorization.view())};

  client::Connection connection(target);
  connection.send(http::encode_post(post, target.host));
  http::Response response;
  http::Parsing parsing = http::Parsing::incomplete;
  while (parsing == http::Parsing::incomplete) {
    connection.receive();
    parsing = http::parse_response(connection.input().view(), response);
  }
  if (parsing != http::Parsing::complete) {
    client::reject_reply(connection.input().view());
  }
  return response;
}

}  // namespace

std::string collection_named(const std::string& text) {
  if (text == default_collection_name) {
    return "";
  }
  if (!storage::CollectionName::parse(text)) {
    throw std::invalid_argument(fmt::format("\"{}\" is not a collection's SCOPE.NAME", text));
  }
  return text;
}

void create_collection(const Server& server, const NamedCollection& collection) {
  const storage::CollectionName name = storage::CollectionName::parse(collection.name).value();
  const std::string scope = percent_encoded(name.scope);
  // This call fails if the scope exists. If it fails for another reason, so does the next one.
  post_form(server, "/scopes", "name=" + scope);
  const http::Response response =
      post_form(server, "/scopes/" + scope + "/collections",
                fmt::format("name={}&maxTTL={}", percent_encoded(name.collection),
                            collection.max_ttl_seconds));
  if (response.status != http::Status::ok) {
    const std::string reason =
        storage::json::Body(response.body).string_at("errors._").value_or(response.body);
    throw Failure(ExitCode::refused,
                  fmt::format("cannot create the collection {}: {}", collection.name, reason));
  }
}

}  // namespace saekin::cli
