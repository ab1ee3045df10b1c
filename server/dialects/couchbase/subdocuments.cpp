#include "server/dialects/couchbase/subdocuments.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "protocol/couchbase/paths.h"
#include "server/dialects/couchbase/virtual_attributes.h"
#include "storage/base/unicode.h"
#include "storage/base/xattrs.h"
#include "storage/json/path.h"

namespace saekin::server::couchbase {
namespace {

using protocol::pack_big_endian;
using storage::Edit;
using storage::json::Answer;
using storage::json::Fault;
using storage::json::Mutation;
using storage::json::Query;

// Couchbase has no value of this size, and the SDKs that share its C++ core abort on such an
// answer.
constexpr size_t answer_bytes_limit = size_t{20} * 1024 * 1024;

Status status_of(Fault fault) {
  switch (fault) {
    case Fault::none:
      break;
    case Fault::path_not_found:
      return Status::path_not_found;
    case Fault::path_mismatch:
      return Status::path_mismatch;
    case Fault::path_invalid:
      return Status::path_invalid;
    case Fault::path_too_big:
      return Status::path_too_big;
    case Fault::path_exists:
      return Status::path_exists;
    case Fault::not_json:
      return Status::not_json;
    case Fault::document_too_deep:
      return Status::document_too_deep;
    case Fault::value_invalid:
      return Status::value_invalid;
    case Fault::value_too_deep:
      return Status::value_too_deep;
    case Fault::number_too_big:
      return Status::number_too_big;
    case Fault::delta_invalid:
      return Status::delta_invalid;
  }
  return Status::success;
}

Query::Kind query_kind_of(PathOperation operation) {
  switch (operation) {
    case PathOperation::get:
      return Query::Kind::get;
    case PathOperation::exists:
      return Query::Kind::exists;
    case PathOperation::get_count:
      return Query::Kind::count;
    default:
      return Query::Kind::whole;
  }
}

Mutation::Kind mutation_kind_of(PathOperation operation) {
  switch (operation) {
    case PathOperation::insert:
      return Mutation::Kind::insert;
    case PathOperation::upsert:
      return Mutation::Kind::upsert;
    case PathOperation::remove:
      return Mutation::Kind::remove;
    case PathOperation::replace:
      return Mutation::Kind::replace;
    case PathOperation::append:
      return Mutation::Kind::append;
    case PathOperation::prepend:
      return Mutation::Kind::prepend;
    case PathOperation::insert_at:
      return Mutation::Kind::insert_at;
    case PathOperation::add_unique:
      return Mutation::Kind::add_unique;
    case PathOperation::counter:
      return Mutation::Kind::count;
    default:
      return Mutation::Kind::whole;
  }
}

storage::WriteMode write_mode_of(StoreSemantics semantics) {
  if (semantics == StoreSemantics::replace) {
    return storage::WriteMode::replace;
  }
  return semantics == StoreSemantics::insert ? storage::WriteMode::add : storage::WriteMode::set;
}

// Returns the name of the attribute that a path starts with, or an empty string if it has none.
std::string attribute_name_in(const PathRequest& path) {
  const storage::json::Path parsed = storage::json::parse_path(path.path);
  return !parsed.steps.empty() ? parsed.steps.front().name : "";
}

RequestError error_in_attribute(const PathRequest& path) {
  const std::string name = attribute_name_in(path);
  const auto first = static_cast<unsigned char>(name.empty() ? 0 : name.front());
  const bool starts_well =
      first == '_' || first == '$' || (std::ispunct(first) == 0 && std::iscntrl(first) == 0);
  if (!starts_well || name.size() > storage::xattr_name_bytes_max || !storage::is_utf8(name) ||
      name.find('\0') != std::string::npos) {
    return {Status::xattr_invalid,
            "an attribute's name has 1 to 15 bytes, and starts with a letter, a digit or _"};
  }
  if (path.is_macro && !is_macro(path.value)) {
    return {Status::unknown_macro, "the macro is unknown"};
  }
  return {};
}

RequestError error_in(const PathList& list) {
  RequestError error = list.error;
  for (const PathRequest& path : list.paths) {
    // A path that cannot be parsed fails later, with a status of its own.
    if (!error && path.is_attribute && storage::json::parse_path(path.path).fault == Fault::none) {
      error = error_in_attribute(path);
    }
  }
  return error;
}

void append_answer(Status status, std::string_view text, std::string& answers) {
  answers += pack_big_endian(static_cast<uint16_t>(status), static_cast<uint32_t>(text.size()));
  answers += text;
}

// Answers the paths of one lookup.
class PathReader {
 public:
  PathReader(const storage::Key& key, const storage::Document& document, Context& context)
      : key_(key), document_(document), context_(context) {}

  std::pair<Status, std::string> read(const PathRequest& path) {
    const Query query{query_kind_of(path.operation), path.path};
    const std::string name = path.is_attribute ? attribute_name_in(path) : "";
    context_.executor.budget().charge_json(document_.body.text().size() + document_.xattrs.size());

    Answer answer{Fault::path_not_found};
    if (name.starts_with('$')) {
      const auto attribute = virtual_attribute(name, path.path, key_, document_, context_);
      if (!attribute) {
        return {Status::unknown_virtual_attribute, ""};
      }
      answer = attribute->answer(query);
    } else if (path.is_attribute) {
      answer = xattrs().answer(query);
    } else if (!document_.is_tombstone || query.kind == Query::Kind::whole) {
      answer = document_.body.answer(query);
    }
    return {status_of(answer.fault), std::move(answer.text)};
  }

 private:
  const storage::json::Body& xattrs() {
    if (!xattrs_) {
      xattrs_ = storage::xattrs_as_object(document_.xattrs);
    }
    return *xattrs_;
  }

  const storage::Key& key_;
  const storage::Document& document_;
  Context& context_;
  std::optional<storage::json::Body> xattrs_;
};

void fail_at(const Exchange& exchange, size_t index, Status status) {
  exchange.reply(
      {.status = Status::some_path_failed,
       .value = pack_big_endian(static_cast<uint8_t>(index), static_cast<uint16_t>(status))});
}

std::vector<Edit::Step> steps_of(const PathList& list) {
  std::vector<Edit::Step> steps;
  steps.reserve(list.paths.size());
  for (const PathRequest& path : list.paths) {
    const Edit::Part in_xattrs = path.is_macro ? Edit::Part::macro : Edit::Part::xattrs;
    if (path.operation != PathOperation::remove_whole) {
      steps.push_back(
          {{mutation_kind_of(path.operation), path.path, path.value, path.creates_parents},
           path.is_attribute ? in_xattrs : Edit::Part::body});
    }
  }
  return steps;
}

void reply_to_edit(const Exchange& exchange, const Edit& edit, const storage::Edited& edited) {
  if (const std::optional<size_t> step = edited.failed_step) {
    const Fault fault = edited.answers[*step].fault;
    const bool has_no_expansion =
        fault == Fault::value_invalid && edit.steps[*step].part == Edit::Part::macro;
    return fail_at(exchange, *step,
                   has_no_expansion ? Status::unknown_virtual_macro : status_of(fault));
  }
  const auto is_for_body = [](const Edit::Step& step) { return step.part == Edit::Part::body; };
  if (edited.is_tombstone && std::ranges::any_of(edit.steps, is_for_body)) {
    return exchange.fail({Status::tombstone_takes_no_body, "a deleted document has no body"});
  }

  std::string counters;
  for (size_t step = 0; step < edited.answers.size(); ++step) {
    if (edit.steps[step].mutation.kind == Mutation::Kind::count) {
      counters += static_cast<char>(step);
      append_answer(Status::success, edited.answers[step].text, counters);
    }
  }
  const bool is_on_tombstone = edited.is_tombstone && !edit.removes_document;
  // A transaction would take `exists` for a race, and retry. It always writes attributes.
  const bool is_plain_insert =
      edit.write.mode == storage::WriteMode::add && std::ranges::all_of(edit.steps, is_for_body);
  exchange.reply_to_write(
      edited.result,
      {.status = is_on_tombstone ? Status::success_on_tombstone : Status::success,
       .value = counters},
      is_plain_insert);
}

void edit(const Exchange& exchange, const storage::Key& key, const PathList& list) {
  const std::vector<Edit::Step> steps = steps_of(list);
  const Edit request{.steps = steps,
                     .write = {.mode = write_mode_of(list.semantics),
                               .contents = {.flags = list.flags.value_or(0),
                                            .expiry = exchange.expiry_after(list.lifetime)},
                               .cas = exchange.request.cas,
                               .keeps_expiry = exchange.request.preserves_expiry,
                               .attributes = {.kept = true}},
                     .keeps_flags = !list.flags.has_value(),
                     .removes_document = steps.size() != list.paths.size(),
                     .sees_tombstone = list.sees_tombstone,
                     .creates_tombstone = list.creates_tombstone,
                     .expand = [&](std::string_view macro, const Edit::MacroInputs& inputs) {
                       return expand_macro(macro, inputs, exchange.context);
                     }};
  exchange.prepare_to_write(key);
  reply_to_edit(exchange, request, exchange.context.executor.edit(key, request));
}

}  // namespace

void lookup_in(const Exchange& exchange, const storage::Key& key) {
  Executor& executor = exchange.context.executor;
  const PathList list = parse_paths(exchange.request);
  if (const RequestError error = error_in(list)) {
    return exchange.fail(error);
  }
  storage::LockedItem item =
      list.sees_tombstone ? executor.get_with_tombstone(key) : executor.get(key);
  const storage::Refusal refusal = item.refusal();
  const std::optional<storage::Document> document = exchange.copy(key, std::move(item));
  if (!document) {
    return exchange.fail_to_read(refusal);
  }

  PathReader reader(key, *document, exchange.context);
  bool has_failed = false;
  std::string answers;
  for (const PathRequest& path : list.paths) {
    const auto [status, text] = reader.read(path);
    has_failed |= status != Status::success;
    if (answers.size() + text.size() > 2 * executor.item_bytes_max()) {
      return exchange.fail(
          {Status::too_large, "the answers come to over twice the size limit (-I)"});
    }
    if (text.size() >= answer_bytes_limit) {
      return exchange.fail({Status::too_large, "the answer for one path must be under 20 MiB"});
    }
    append_answer(status, text, answers);
  }

  Status status = has_failed ? Status::some_path_failed : Status::success;
  if (document->is_tombstone) {
    status = has_failed ? Status::some_path_failed_on_tombstone : Status::success_on_tombstone;
  }
  exchange.reply({.status = status, .cas = document->shown_cas, .value = answers});
}

void mutate_in(const Exchange& exchange, const storage::Key& key) {
  const PathList list = parse_paths(exchange.request);
  if (const RequestError error = error_in(list)) {
    return exchange.fail(error);
  }
  for (size_t index = 0; index < list.paths.size(); ++index) {
    const PathRequest& path = list.paths[index];
    if (path.is_attribute && attribute_name_in(path).starts_with('$')) {
      return fail_at(exchange, index, Status::attribute_is_read_only);
    }
  }
  const bool only_removes = list.paths.front().operation == PathOperation::remove_whole;
  only_removes ? exchange.remove_and_reply(key) : edit(exchange, key, list);
}

}  // namespace saekin::server::couchbase
