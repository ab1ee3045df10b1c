#include "storage/json/body.h"

#include "storage/json/path.h"
#include "storage/json/splice.h"
#include "storage/json/validity.h"

namespace saekin::storage::json {

Body Body::empty_for(const Mutation& first) {
  return Body(first.path.empty() || first.path.starts_with('[') ? "[]" : "{}");
}

Answer Body::answer(const Query& query) const {
  if (query.kind == Query::Kind::whole) {
    return {.text = text_};
  }
  const Path path = parse_path(query.path);
  if (const Fault fault = path.fault != Fault::none ? path.fault : validity();
      fault != Fault::none) {
    return {fault};
  }
  const PathMatch match = follow(text_, path);
  if (match.fault != Fault::none || query.kind == Query::Kind::exists) {
    return {match.fault};
  }
  const size_t value = match.member.value;
  if (query.kind == Query::Kind::get) {
    return {.text = std::string(value_at(text_, value))};
  }
  if (!is_container(text_[value])) {
    return {Fault::path_mismatch};
  }
  return {.text = std::to_string(end_of_members(text_, value).index)};
}

std::optional<std::string> Body::string_at(std::string_view path) const {
  const std::string value = answer({Query::Kind::get, path}).text;
  if (!value.starts_with('"')) {
    return std::nullopt;
  }
  return unescape(std::string_view(value).substr(1, value.size() - 2));
}

Answer Body::apply(const Mutation& mutation) {
  if (mutation.kind == Mutation::Kind::whole) {
    *this = Body(std::string(mutation.value));
    return {};
  }
  const Path path = parse_path(mutation.path);
  if (const Fault fault = path.fault != Fault::none ? path.fault : validity();
      fault != Fault::none) {
    return {fault};
  }
  Splice splice = plan_splice(text_, path, mutation);
  if (splice.answer.fault == Fault::none) {
    text_.replace(splice.from, splice.to - splice.from, splice.insertion);
  }
  return std::move(splice.answer);
}

Fault Body::validity() const {
  if (!validity_) {
    validity_ = validate(text_);
  }
  return *validity_;
}

}  // namespace saekin::storage::json
