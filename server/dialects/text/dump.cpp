#include "server/dialects/text/dump.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "protocol/text/key_spelling.h"
#include "protocol/text/words.h"
#include "server/dialects/turn.h"
#include "storage/schema/field_text.h"

namespace saekin::server {
namespace {

using namespace protocol::text;
using storage::KeyKind;

struct DumpTerms {
  bool has_values;
  std::optional<storage::CollectionId> collection;  // Without one, all are listed.
  std::map<storage::CollectionId, std::string> names;
  std::string prefix;
};

std::string_view kind_of(const storage::Key& key, const storage::Item& item) {
  switch (key.kind) {
    case KeyKind::sequence:
      return "sequence";
    case KeyKind::record:
      return "record";
    case KeyKind::child:
    case KeyKind::unlisted_child:
      return "child";
    default:
      return item.kept ? "kept" : "cache";
  }
}

// The walk only collects keys, because the values of one step could be far larger than a slice.
class Dump final : public LongReply {
 public:
  Dump(DumpTerms terms, const Executor& executor)
      : terms_(std::move(terms)), version_at_start_(executor.data_version()) {}

  bool write_slice(Executor& executor, protocol::Buffer& output) override {
    while (output.size() < output_bytes_per_turn / 2 && !executor.budget().is_spent()) {
      if (!waiting_.empty()) {
        write_item(waiting_.back(), executor, output);
        waiting_.pop_back();
      } else if (is_walking_) {
        walk(executor);
      } else {
        const bool has_changed = executor.data_version() != version_at_start_;
        write_line(output, has_changed ? "END changed" : "END consistent");
        return false;
      }
    }
    return true;
  }

 private:
  void walk(Executor& executor) {
    const auto collect = [this](const storage::Item& item) {
      if (item.key().starts_with(terms_.prefix) && terms_.names.contains(item.collection())) {
        waiting_.push_back(item.name());
      }
    };
    executor.budget().charge_walk_step();
    is_walking_ = executor.walk(cursor_, collect, terms_.collection);
  }

  void write_item(const storage::KeyName& name, Executor& executor,
                  protocol::Buffer& output) const {
    const storage::Key key = executor.key(name.collection, name.bytes);
    if (key.kind == KeyKind::batch || key.is_lookup()) {
      return;
    }
    const storage::LockedItem item = executor.peek(key);
    if (!item) {
      return;
    }
    const bool expires = item->expiry != storage::never;
    write(output, "ITEM ");
    write_percent_encoded(output, terms_.names.at(name.collection));
    write(output, ' ');
    write_percent_encoded(output, name.bytes);
    write_line(output, ' ', kind_of(key, *item), ' ', item->flags(), ' ',
               expires ? executor.clock().to_wall_time(item->expiry) : 0, ' ', item->value_bytes(),
               item->has_xattrs() ? " 1" : " 0");
    if (terms_.has_values) {
      item->copy_value(output.extend(item->value_bytes()));
      write_line(output);
    }
  }

  const DumpTerms terms_;
  const uint64_t version_at_start_;
  storage::Cursor cursor_;
  bool is_walking_ = true;
  std::vector<storage::KeyName> waiting_;
};

}  // namespace

std::unique_ptr<LongReply> handle_dump(const TextExchange& exchange) {
  const auto& [request, context, output] = exchange;
  if (exchange.refuse_unless_administrator(Duty::inspect)) {
    return nullptr;
  }
  Words words(request.arguments);
  const std::string_view part = words.take();
  const std::string wanted = storage::percent_decode(words.take()).value_or("");
  const std::optional<std::string> prefix = storage::percent_decode(words.take());
  if ((part != "keys" && part != "values") || wanted.empty() || !prefix || !words.empty()) {
    exchange.reply("CLIENT_ERROR usage: dump keys|values COLLECTION|* [PREFIX]");
    return nullptr;
  }
  if (!context.options.allows_listing) {
    exchange.reply("CLIENT_ERROR ", storage::causes::listing_forbidden.words);
    return nullptr;
  }

  DumpTerms terms{part == "values", std::nullopt, {}, *prefix};
  for (const storage::Collection& collection : context.executor.collections().all()) {
    const std::string name = collection.name.text();
    if (wanted != "*" && wanted != name) {
      continue;
    }
    terms.names[collection.id] = name;
    terms.collection = wanted == name ? std::optional(collection.id) : std::nullopt;
    if (collection.id != storage::default_collection) {
      write(output, "COLLECTION ");
      write_percent_encoded(output, name);
      write_line(output, ' ', collection.max_ttl_seconds);
    }
  }
  if (terms.names.empty()) {
    exchange.reply("CLIENT_ERROR ", storage::causes::no_such_collection.words);
    return nullptr;
  }
  return std::make_unique<Dump>(std::move(terms), context.executor);
}

}  // namespace saekin::server
