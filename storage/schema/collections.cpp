#include "storage/schema/collections.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <span>

#include <nlohmann/json.hpp>

namespace saekin::storage {
namespace {

using Json = nlohmann::json;

bool is_valid_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '-' || letter == '%';
  };
  return !name.empty() && name.size() <= collection_name_bytes_max && name.front() != '_' &&
         name.front() != '%' && std::ranges::all_of(name, is_allowed);
}

std::string in_hex(uint64_t number) {
  return absl::StrCat(absl::Hex(number));
}

}  // namespace

std::optional<CollectionName> CollectionName::parse(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) {
    return std::nullopt;
  }
  CollectionName name{std::string(text.substr(0, dot)), std::string(text.substr(dot + 1))};
  const bool is_valid =
      (name.scope == default_name || is_valid_name(name.scope)) && is_valid_name(name.collection);
  return is_valid ? std::optional(std::move(name)) : std::nullopt;
}

Collections::Collections(CollectionId next_id)
    : next_id_(next_id),
      scopes_{{default_collection, std::string(default_name)}},
      collections_{{default_collection, {std::string(default_name), std::string(default_name)}}} {}

// The changes that would lead to the text are made again, so the result is as valid as any other.
std::optional<Collections> Collections::decode(std::string_view text) {
  constexpr int depth_max = 3;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth <= depth_max;
  };
  Collections decoded;
  try {
    const Json stored = Json::parse(text, limit_depth);
    for (const Json& scope : stored.at("scopes")) {
      decoded.next_id_ = scope.at("id");
      static_cast<void>(decoded.create_scope(scope.at("name")));
    }
    for (const Json& collection : stored.at("collections")) {
      decoded.next_id_ =
          std::max(collection.at("id").get<CollectionId>(), decoded.collections_.back().id + 1);
      static_cast<void>(decoded.create({collection.at("scope"), collection.at("name")},
                                       collection.at("max_ttl")));
    }
    decoded.next_id_ =
        std::max(stored.at("next_id").get<CollectionId>(), decoded.collections_.back().id + 1);
    decoded.version_ = stored.at("version");
  } catch (const Json::exception&) {
    return std::nullopt;
  }
  return decoded.encode() == text ? std::optional(std::move(decoded)) : std::nullopt;
}

std::string Collections::encode() const {
  Json stored{{"version", version_},
              {"next_id", next_id_},
              {"scopes", Json::array()},
              {"collections", Json::array()}};
  for (const auto& [id, name] : std::span(scopes_).subspan(1)) {
    stored["scopes"].push_back({{"id", id}, {"name", name}});
  }
  for (const auto& [id, name, max_ttl, tally] : std::span(collections_).subspan(1)) {
    stored["collections"].push_back(
        {{"id", id}, {"scope", name.scope}, {"name", name.collection}, {"max_ttl", max_ttl}});
  }
  return stored.dump();
}

std::string Collections::describe() const {
  Json manifest{{"uid", in_hex(version_)}};
  for (const Scope& scope : scopes_) {
    Json members = Json::array();
    for (const auto& [id, name, max_ttl, tally] : collections_) {
      if (name.scope == scope.name) {
        members.push_back({{"name", name.collection}, {"uid", in_hex(id)}, {"maxTTL", max_ttl}});
      }
    }
    manifest["scopes"].push_back(
        {{"name", scope.name}, {"uid", in_hex(scope.id)}, {"collections", std::move(members)}});
  }
  return manifest.dump();
}

bool Collections::has_scope(std::string_view name) const {
  return std::ranges::find(scopes_, name, &Scope::name) != scopes_.end();
}

const Collection* Collections::find(const CollectionName& name) const {
  const auto found = std::ranges::find(collections_, name, &Collection::name);
  return found != collections_.end() ? &*found : nullptr;
}

CollectionFault Collections::create_scope(const std::string& name) {
  if (has_scope(name)) {
    return CollectionFault::scope_exists;
  }
  if (!is_valid_name(name)) {
    return CollectionFault::bad_name;
  }
  if (scopes_.size() > scopes_max || next_id_ > collection_id_max) {
    return CollectionFault::too_many;
  }
  scopes_.push_back({next_id_++, name});
  ++version_;
  return CollectionFault::none;
}

CollectionFault Collections::drop_scope(const std::string& name) {
  if (name == default_name) {
    return CollectionFault::is_default;
  }
  if (std::erase_if(scopes_, [&](const Scope& scope) { return scope.name == name; }) == 0) {
    return CollectionFault::no_scope;
  }
  std::erase_if(collections_, [&](const Collection& each) { return each.name.scope == name; });
  ++version_;
  return CollectionFault::none;
}

CollectionFault Collections::create(const CollectionName& name, int32_t max_ttl_seconds) {
  if (!has_scope(name.scope)) {
    return CollectionFault::no_scope;
  }
  if (find(name) != nullptr) {
    return CollectionFault::collection_exists;
  }
  if (!is_valid_name(name.collection)) {
    return CollectionFault::bad_name;
  }
  if (collections_.size() > collections_max || next_id_ > collection_id_max) {
    return CollectionFault::too_many;
  }
  collections_.push_back({next_id_++, name, max_ttl_seconds});
  ++version_;
  return CollectionFault::none;
}

CollectionFault Collections::set_max_ttl(const CollectionName& name, int32_t seconds) {
  const CollectionFault fault = fault_in_changing(name);
  if (fault == CollectionFault::none) {
    std::ranges::find(collections_, name, &Collection::name)->max_ttl_seconds = seconds;
    ++version_;
  }
  return fault;
}

CollectionFault Collections::drop(const CollectionName& name) {
  const CollectionFault fault = fault_in_changing(name);
  if (fault == CollectionFault::none) {
    collections_.erase(std::ranges::find(collections_, name, &Collection::name));
    ++version_;
  }
  return fault;
}

CollectionFault Collections::fault_in_changing(const CollectionName& name) const {
  const Collection* const found = find(name);
  if (found == nullptr) {
    return has_scope(name.scope) ? CollectionFault::no_collection : CollectionFault::no_scope;
  }
  return found->id == default_collection ? CollectionFault::is_default : CollectionFault::none;
}

}  // namespace saekin::storage
