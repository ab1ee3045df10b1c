#include "server/dialects/text/backup_reply.h"

#include <stdexcept>

#include "server/durability/backup.h"

namespace saekin::server {
namespace {

using namespace protocol::text;

class BackupReply final : public LongReply {
 public:
  explicit BackupReply(Persistence& persistence) : backup_(persistence) {}

  bool write_slice(Executor& /*executor*/, protocol::Buffer& output) override {
    std::optional<Backup::Piece> piece;
    try {
      piece = backup_.read();
    } catch (const std::runtime_error& error) {
      write_as_one_line(output, "SERVER_ERROR", error.what());
      return false;
    }
    if (!piece) {
      write_line(output, "END");
      return false;
    }
    if (!piece->file_name.empty()) {
      write_line(output, "FILE ", piece->file_name);
    }
    write_line(output, "DATA ", piece->bytes.size());
    output.append(piece->bytes);
    write_line(output);
    return true;
  }

 private:
  Backup backup_;
};

}  // namespace

std::unique_ptr<LongReply> handle_backup(const TextExchange& exchange) {
  const auto& [request, context, output] = exchange;
  if (exchange.refuse_unless_administrator(Duty::inspect)) {
    return nullptr;
  }
  if (!request.arguments.empty()) {
    exchange.reply(errors::unknown_command);
  } else if (!context.options.allows_listing) {
    exchange.reply("CLIENT_ERROR ", storage::causes::listing_forbidden.words);
  } else if (context.persistence == nullptr) {
    exchange.reply("CLIENT_ERROR the server has no --data-dir; use saekin-cli export");
  } else if (!context.executor.may_change()) {  // A follower's journal can hold uncommitted writes.
    exchange.reply("CLIENT_ERROR a backup needs the main port");
  } else {
    try {
      context.executor.depend_on_everything();
      return std::make_unique<BackupReply>(*context.persistence);
    } catch (const std::runtime_error& error) {
      write_as_one_line(output, "SERVER_ERROR", error.what());
    }
  }
  return nullptr;
}

}  // namespace saekin::server
