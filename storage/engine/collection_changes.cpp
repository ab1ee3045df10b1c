#include "storage/engine/collection_changes.h"

#include <algorithm>
#include <stdexcept>

#include "storage/engine/transaction.h"

namespace saekin::storage {
namespace {

// The caller holds control_mutex.
bool commit_collections(Engine& engine, Collections collections, Origin origin) {
  const std::string encoded = collections.encode();
  const std::shared_ptr<const Collections> next =
      std::make_shared<Collections>(std::move(collections));
  Transaction transaction(engine, origin);
  transaction.include_all_shards();
  const Result result = transaction.run([&](Plan& plan) {
    plan.collections = &next;
    plan.add({.kind = Change::Kind::collections, .contents = {encoded}});
    return Result{Outcome::ok};
  });
  return result.outcome == Outcome::ok;
}

CollectionFault create_if_missing(const DeclaredCollection& declared, Collections& collections) {
  const auto& [name, max_ttl] = declared;
  if (const Collection* const present = collections.find(name)) {
    const bool differs = max_ttl && *max_ttl != present->max_ttl_seconds;
    return differs ? collections.set_max_ttl(name, *max_ttl) : CollectionFault::none;
  }
  const CollectionFault fault = collections.has_scope(name.scope)
                                    ? CollectionFault::none
                                    : collections.create_scope(name.scope);
  return fault != CollectionFault::none ? fault : collections.create(name, max_ttl.value_or(0));
}

}  // namespace

std::shared_ptr<const Collections> current_collections(Engine& engine) {
  const std::lock_guard lock(engine.control_mutex);
  return engine.collections;
}

CollectionFault change_collections(Engine& engine, CollectionChange change) {
  const std::lock_guard lock(engine.control_mutex);
  const Collections& before = *engine.collections;
  Collections after = before;
  const CollectionFault fault = change(after);
  if (fault != CollectionFault::none || after.version() == before.version()) {
    return fault;
  }
  const auto is_dropped = [&](const DeclaredCollection& declared) {
    return before.find(declared.name) != nullptr && after.find(declared.name) == nullptr;
  };
  if (std::ranges::any_of(engine.declared_collections, is_dropped)) {
    return CollectionFault::is_declared;
  }
  return commit_collections(engine, std::move(after), Origin::live) ? CollectionFault::none
                                                                    : CollectionFault::disk_full;
}

void create_declared_collections(Engine& engine) {
  const CollectionFault fault = change_collections(engine, [&](Collections& collections) {
    for (const DeclaredCollection& declared : engine.declared_collections) {
      if (const auto each = create_if_missing(declared, collections);
          each != CollectionFault::none) {
        return each;
      }
    }
    return CollectionFault::none;
  });
  if (fault != CollectionFault::none) {
    throw std::runtime_error(std::string("cannot create the declared collections: ") +
                             (fault == CollectionFault::disk_full
                                  ? "the disk is full"
                                  : "there would be over 1000 scopes or collections"));
  }
}

void restore_collections(Engine& engine, const Collections& collections) {
  const std::lock_guard lock(engine.control_mutex);
  commit_collections(engine, collections, Origin::replay);
}

}  // namespace saekin::storage
