#include "server/dialects/couchbase/virtual_attributes.h"

#include <isa-l/crc.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "server/dialects/couchbase/document.h"
#include "storage/base/xattrs.h"

namespace saekin::server::couchbase {
namespace {

using Json = nlohmann::ordered_json;

constexpr uint64_t cas_per_second = 1'000'000'000;

constexpr std::string_view cas_macro = R"("${Mutation.CAS}")";
constexpr std::string_view seqno_macro = R"("${Mutation.seqno}")";
constexpr std::string_view checksum_macro = R"("${Mutation.value_crc32c}")";
constexpr std::string_view document_macro = R"("${$document}")";
constexpr std::string_view field_macro_start = R"("${$document.)";
constexpr std::string_view macro_end = R"(}")";

uint32_t crc32c(std::string_view bytes) {
  // The function does not write to the bytes, although its parameter is not const.
  auto* const start = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(start, static_cast<int>(bytes.size()), ~uint32_t{0});
}

// An SDK's plain get asks for the two exceptions. Any other path may need the checksum or the
// datatype, for which the whole value must be read.
bool may_need_value(std::string_view path) {
  return path != "$document.exptime" && path != "$document.flags";
}

Json facts_about(const storage::Document& document, bool reads_value, const Context& context) {
  const storage::json::Body& body = document.body;
  Json facts{{"CAS", fmt::format("{:#018x}", document.shown_cas)},
             {"vbucket_uuid", fmt::format("{:#018x}", context.bucket.uuid())},
             {"seqno", fmt::format("{:#018x}", document.shown_cas)},
             {"revid", std::to_string(document.shown_cas)},
             {"exptime", shown_expiry(document, context.executor.clock())},
             {"flags", document.flags},
             {"value_bytes", body.text().size()},
             {"deleted", document.is_tombstone},
             {"last_modified", std::to_string(document.cas / cas_per_second)}};
  if (reads_value) {
    facts["value_crc32c"] = fmt::format("{:#010x}", crc32c(body.text()));
    facts["datatype"] = Json::array({body.is_json() ? "json" : "raw"});
    if (!document.xattrs.empty()) {
      facts["datatype"].push_back("xattr");
    }
  }
  return facts;
}

}  // namespace

std::optional<storage::json::Body> virtual_attribute(std::string_view name, std::string_view path,
                                                     const storage::Key& key,
                                                     const storage::Document& document,
                                                     Context& context) {
  Json value = Json::array();
  if (name == "$document") {
    value = facts_about(document, may_need_value(path), context);
  } else if (name == "$vbucket") {
    // A transaction compares this time with a CAS of the same document.
    const uint64_t seconds = context.executor.draw_cas(key, 0) / cas_per_second;
    value = {{"HLC", {{"now", std::to_string(seconds)}, {"mode", "real"}}}};
  } else if (name == "$XTOC") {
    for (const storage::Xattr& xattr : storage::decode_xattrs(document.xattrs)) {
      value.push_back(xattr.name);
    }
  } else {
    return std::nullopt;
  }
  return storage::json::Body(Json{{name, value}}.dump());
}

bool is_macro(std::string_view text) {
  return text == cas_macro || text == seqno_macro || text == checksum_macro ||
         text == document_macro ||
         (text.starts_with(field_macro_start) && text.ends_with(macro_end));
}

std::string expand_macro(std::string_view macro, const storage::Edit::MacroInputs& inputs,
                         const Context& context) {
  if (macro == cas_macro) {
    return fmt::format(R"("{:#018x}")", __builtin_bswap64(inputs.new_cas));
  }
  if (macro == seqno_macro) {
    return fmt::format(R"("{:#018x}")", inputs.new_cas);
  }
  if (macro == checksum_macro) {
    return fmt::format(R"("{:#010x}")", crc32c(inputs.new_body.text()));
  }

  const Json facts = facts_about(inputs.before, /*reads_value=*/true, context);
  if (macro == document_macro) {
    return facts.dump();
  }
  macro.remove_prefix(field_macro_start.size());
  macro.remove_suffix(macro_end.size());
  const auto field = facts.find(std::string(macro));
  return field != facts.end() ? field->dump() : "";
}

}  // namespace saekin::server::couchbase
