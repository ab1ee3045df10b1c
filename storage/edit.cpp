#include "storage/edit.h"

#include <algorithm>

#include "storage/base/causes.h"
#include "storage/base/xattrs.h"

namespace saekin::storage {
namespace {

using Part = Edit::Part;

constexpr int edit_attempts_max = 64;

// `found` is null if the edit sees no item.
Result check_conditions(const Document* found, const Write& write) {
  if (found == nullptr) {
    const bool needs_item = write.mode == WriteMode::replace || write.cas;
    return {needs_item ? Outcome::not_found : Outcome::ok};
  }
  if (write.mode == WriteMode::add) {
    return {Outcome::exists};
  }
  if (found->is_locked() && write.cas != found->cas) {
    return refuse(causes::item_locked);
  }
  return {write.cas && write.cas != found->cas ? Outcome::cas_differs : Outcome::ok};
}

// One read of the item, and one conditional write.
class Attempt {
 public:
  Attempt(Store& store, const Key& key, const Edit& edit, const Permit* permit)
      : store_(store), key_(key), edit_(edit), permit_(permit), write_(edit.write) {}

  Edited run() && {
    if (const Result result = read(); result.outcome != Outcome::ok) {
      return {result};
    }
    edited_.bytes_read = document_.body.text().size() + document_.xattrs.size();
    edited_.answers.resize(edit_.steps.size());
    edited_.is_tombstone = document_.is_tombstone || edit_.removes_document;
    if (edited_.is_tombstone && has(Part::body)) {
      return std::move(edited_);
    }
    if (has(Part::macro)) {
      before_ = document_;
      write_.attributes.chosen_cas = store_.draw_cas(key_, 0);
    }

    apply_to_body();
    const bool xattrs_fit = (!has(Part::xattrs) && !has(Part::macro)) || apply_to_xattrs();
    if (!edited_.failed_step) {
      edited_.result = xattrs_fit ? commit() : refuse(causes::too_many_xattrs);
    }
    return std::move(edited_);
  }

 private:
  bool has(Part part) const {
    return std::ranges::count(edit_.steps, part, &Edit::Step::part) != 0;
  }

  // Also makes the write conditional on what it has read.
  Result read() {
    std::optional<Document> stored;
    if (const LockedItem item = store_.peek_with_tombstone(key_, permit_)) {
      stored = Document::of(*item, store_.now());
    } else if (const Refusal refusal = item.refusal()) {
      return refuse(*refusal.cause);
    }
    const bool is_found = stored && (!stored->is_tombstone || edit_.sees_tombstone);
    const Result result = check_conditions(is_found ? &*stored : nullptr, write_);
    write_.mode = stored ? WriteMode::replace : WriteMode::add;
    write_.cas = stored ? std::optional(stored->cas) : std::nullopt;
    write_.keeps_expiry &= stored && !stored->is_tombstone;

    if (is_found) {
      document_ = std::move(*stored);
      write_.contents.flags = edit_.keeps_flags ? document_.flags : write_.contents.flags;
    } else if (edit_.creates_tombstone) {
      document_.is_tombstone = true;
    } else {
      const auto first = std::ranges::find(edit_.steps, Part::body, &Edit::Step::part);
      document_.body =
          first != edit_.steps.end() ? json::Body::empty_for(first->mutation) : json::Body("{}");
    }
    return result;
  }

  bool apply(size_t step, const json::Mutation& mutation, json::Body& target) {
    edited_.answers[step] = target.apply(mutation);
    if (edited_.answers[step].fault != json::Fault::none) {
      edited_.failed_step = step;
    }
    return edited_.failed_step != step;
  }

  // The body comes first, because a macro can stand for its checksum.
  void apply_to_body() {
    if (edit_.removes_document) {
      document_.body = json::Body("");
    }
    for (size_t step = 0; step < edit_.steps.size(); ++step) {
      const auto& [mutation, part] = edit_.steps[step];
      if (part == Part::body && !apply(step, mutation, document_.body)) {
        return;
      }
    }
  }

  // Returns false if there are too many.
  bool apply_to_xattrs() {
    json::Body object = xattrs_as_object(document_.xattrs);
    for (size_t step = 0; step < edit_.steps.size(); ++step) {
      auto [mutation, part] = edit_.steps[step];
      std::string expansion;
      if (part == Part::macro) {
        expansion =
            edit_.expand(mutation.value, {before_, document_.body, write_.attributes.chosen_cas});
        mutation.value = expansion;
      }
      if (part != Part::body && !apply(step, mutation, object)) {
        return true;
      }
    }
    std::optional<std::string> xattrs = xattrs_of_object(object);
    document_.xattrs = xattrs.value_or("");
    return xattrs.has_value();
  }

  Result commit() {
    if (edit_.removes_document) {
      document_.xattrs = system_xattrs_in(document_.xattrs);
    }
    write_.sets_xattrs = true;
    write_.contents.value = document_.body.text();
    write_.contents.xattrs = document_.xattrs;
    write_.contents.is_tombstone = edited_.is_tombstone;
    write_.attributes.known_json = document_.body.is_known_valid();
    const Result result = store_.write(key_, write_, permit_);
    const bool was_overtaken = result.outcome == Outcome::cas_differs ||
                               result.outcome == Outcome::exists ||
                               (result.outcome == Outcome::not_found && !result.refusal);
    return was_overtaken ? Result{Outcome::contended} : result;
  }

  Store& store_;
  const Key& key_;
  const Edit& edit_;
  const Permit* const permit_;
  Write write_;
  Document document_;
  Document before_;  // Only a macro needs this.
  Edited edited_{.result = {Outcome::invalid}};
};

}  // namespace

Edited edit_item(Store& store, const Key& key, const Edit& edit, const Permit* permit) {
  for (int attempt = 1;; ++attempt) {
    Edited edited = Attempt(store, key, edit, permit).run();
    if (edited.result.outcome != Outcome::contended || attempt == edit_attempts_max) {
      return edited;
    }
  }
}

}  // namespace saekin::storage
