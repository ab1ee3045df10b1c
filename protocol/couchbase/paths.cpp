#include "protocol/couchbase/paths.h"

#include <algorithm>

namespace saekin::protocol::couchbase {
namespace {

constexpr unsigned creates_parents_flag = 0x01;
constexpr unsigned attribute_flag = 0x04;
constexpr unsigned macro_flag = 0x10;
constexpr unsigned upsert_flag = 0x01;
constexpr unsigned insert_flag = 0x02;
constexpr unsigned sees_tombstone_flag = 0x04;
constexpr unsigned creates_tombstone_flag = 0x08;

bool is_lookup(PathOperation operation) {
  using enum PathOperation;
  return operation == get_whole || operation == get || operation == exists ||
         operation == get_count;
}

bool is_whole(PathOperation operation) {
  using enum PathOperation;
  return operation == get_whole || operation == set_whole || operation == remove_whole;
}

bool is_known(PathOperation operation) {
  return is_whole(operation) || is_lookup(operation) ||
         (operation >= PathOperation::insert && operation <= PathOperation::counter);
}

RequestError validate_path(const PathRequest& path, bool mutates) {
  const PathOperation operation = path.operation;
  if (!is_known(operation) || is_lookup(operation) == mutates) {
    return {Status::invalid_combination, "an operation does not suit the command"};
  }
  if (is_whole(operation) && (!path.path.empty() || path.is_attribute)) {
    return {Status::invalid_arguments, "an operation on the whole document takes no path"};
  }
  if (path.is_macro && (!path.is_attribute || !mutates)) {
    return {Status::macro_outside_xattr, "a macro can only be written to an extended attribute"};
  }
  const bool removes =
      operation == PathOperation::remove || operation == PathOperation::remove_whole;
  if (removes && !path.value.empty()) {
    return {Status::invalid_arguments, "a removal takes no value"};
  }
  return {};
}

// Parses the first path in `rest`, removes it from `rest` and appends it to `list`.
RequestError take_path(std::string_view& rest, bool mutates, PathList& list) {
  constexpr RequestError cut_short{Status::invalid_arguments, "the list of paths is cut short"};
  const size_t header_bytes = mutates ? 8 : 4;
  if (rest.size() < header_bytes) {
    return cut_short;
  }
  const auto flags = static_cast<uint8_t>(rest[1]);
  const size_t path_bytes = load_big_endian<uint16_t>(&rest[2]);
  const size_t value_bytes = mutates ? load_big_endian<uint32_t>(&rest[4]) : 0;
  if (rest.size() < header_bytes + path_bytes + value_bytes) {
    return cut_short;
  }
  if ((flags & ~(creates_parents_flag | attribute_flag | macro_flag)) != 0) {
    return {Status::not_supported, "binary extended attributes are not supported"};
  }
  list.paths.push_back({.operation = static_cast<PathOperation>(rest[0]),
                        .creates_parents = (flags & creates_parents_flag) != 0 ||
                                           list.semantics != StoreSemantics::replace,
                        .is_attribute = (flags & attribute_flag) != 0,
                        .is_macro = (flags & macro_flag) != 0,
                        .path = rest.substr(header_bytes, path_bytes),
                        .value = rest.substr(header_bytes + path_bytes, value_bytes)});
  rest.remove_prefix(header_bytes + path_bytes + value_bytes);
  return validate_path(list.paths.back(), mutates);
}

// The extras hold, in order, a lifetime (4 bytes), the item's flags (4 bytes) and the document
// flags (1 byte). Each field is optional, and the total length shows which ones are present.
RequestError read_extras(const Request& request, PathList& list) {
  const size_t bytes = request.extras.size();
  if (bytes >= 4) {
    list.lifetime = request.extra_at<uint32_t>(0);
  }
  if (bytes >= 8) {
    list.flags = request.extra_at<uint32_t>(4);
  }
  const unsigned flags = bytes % 2 == 1 ? request.extra_at<uint8_t>(bytes - 1) : 0;
  if ((flags & ~(upsert_flag | insert_flag | sees_tombstone_flag | creates_tombstone_flag)) != 0) {
    return {Status::not_supported, "reviving a document and reading a replica are not supported"};
  }
  list.sees_tombstone = (flags & sees_tombstone_flag) != 0;
  list.creates_tombstone = (flags & creates_tombstone_flag) != 0;
  const unsigned semantics = flags & (upsert_flag | insert_flag);
  if (semantics == (upsert_flag | insert_flag) || (semantics == insert_flag && request.cas) ||
      ((semantics != 0 || list.creates_tombstone) && request.command == Command::lookup_in)) {
    return {Status::invalid_arguments, "the store semantics do not suit the request"};
  }
  if (semantics != 0) {
    list.semantics = semantics == upsert_flag ? StoreSemantics::upsert : StoreSemantics::insert;
  }
  return {};
}

RequestError read_list(const Request& request, PathList& list) {
  if (const RequestError error = read_extras(request, list)) {
    return error;
  }
  std::string_view rest = request.value;
  while (!rest.empty() && list.paths.size() < paths_max) {
    if (const RequestError error = take_path(rest, is_mutation(request.command), list)) {
      return error;
    }
  }
  if (list.paths.empty() || !rest.empty()) {
    return {Status::invalid_combination, "a request takes 1 to 16 paths"};
  }
  const bool removes =
      std::ranges::count(list.paths, PathOperation::remove_whole, &PathRequest::operation) != 0;
  const bool is_alone_and_last =
      std::ranges::count(list.paths, false, &PathRequest::is_attribute) == 1 &&
      !list.paths.back().is_attribute;
  if (removes && (!is_alone_and_last || list.semantics != StoreSemantics::replace)) {
    return {Status::invalid_combination,
            "a removal of the whole document must be the last path, and the only one in the body"};
  }
  return {};
}

}  // namespace

PathList parse_paths(const Request& request) {
  PathList list;
  list.error = read_list(request, list);
  return list;
}

}  // namespace saekin::protocol::couchbase
