#include "cli/formats/export_format.h"

#include <optional>

#include <fmt/format.h>

#include "cli/formats/json_members.h"
#include "cli/local/json_nesting.h"
#include "cli/local/value_printer.h"
#include "cli/remote/collections.h"
#include "protocol/text/key_spelling.h"
#include "storage/base/unicode.h"
#include "storage/json/text.h"
#include "storage/json/validity.h"
#include "storage/json/writing.h"

namespace saekin::cli {
namespace {

constexpr uint32_t export_version = 1;

// Whether the value can be a member of a line, and be read back with exactly the same bytes.
bool fits_in_line_as_json(std::string_view value) {
  return value.find_first_of("\r\n") == std::string_view::npos && is_json(value) &&
         !is_blank_letter(value.front()) && !is_blank_letter(value.back()) &&
         storage::json::measure(value, 0).depth + 1 < storage::json::depth_max;
}

void append_bytes(std::string& line, std::string_view text_name, std::string_view base64_name,
                  std::string_view bytes) {
  if (storage::is_utf8(bytes)) {
    line += fmt::format("\"{}\":", text_name);
    return storage::json::append_string(line, bytes);
  }
  protocol::Buffer base64;
  protocol::text::write_base64(base64, bytes);
  line += fmt::format(R"("{}":"{}")", base64_name, base64.view());
}

std::optional<std::string> take_bytes(JsonMembers& members, std::string_view text_name,
                                      std::string_view base64_name) {
  if (std::optional<std::string> text = members.take_text(text_name)) {
    return text;
  }
  const std::optional<std::string> base64 = members.take_text(base64_name);
  if (!base64) {
    return std::nullopt;
  }
  std::optional<std::string> bytes = protocol::text::read_base64(*base64);
  if (!bytes) {
    throw BadRecord(fmt::format("\"{}\" is not valid base64", base64_name));
  }
  return bytes;
}

std::string take_collection(JsonMembers& members) {
  const std::optional<std::string> name = members.take_text("collection");
  try {
    return name ? collection_named(*name) : "";
  } catch (const std::invalid_argument& error) {
    throw BadRecord(error.what());
  }
}

Item take_item(JsonMembers& members) {
  std::optional<std::string> key = take_bytes(members, "key", "key_base64");
  std::optional<std::string> value(members.take("value"));
  if (!value) {
    value = take_bytes(members, "text", "base64");
  }
  if (!key || !value) {
    throw BadRecord(R"(an item needs "key", and one of "value", "text" and "base64")");
  }
  return {.collection = take_collection(members),
          .key = std::move(*key),
          .value = std::move(*value),
          .flags = members.take_number<uint32_t>("flags").value_or(0),
          .expiry = members.take_number<uint32_t>("expires").value_or(0),
          .is_kept = members.take_text("kind").value_or("cache") != "cache"};
}

class ExportReader {
 public:
  ExportReader(const ItemSink& sink, const std::function<void(const NamedCollection&)>& declare)
      : sink_(sink), declare_(declare) {}

  void read_line(std::string_view line, uint64_t number) {
    JsonMembers members(line);
    if (const auto version = members.take_number<uint32_t>("saekin_export")) {
      if (*version != export_version) {
        throw std::runtime_error("the export needs a newer saekin-cli");
      }
      ++headers_;
      is_self_contained_ &= members.take("whole") == "true";
    } else if (const auto consistency = members.take_text("end")) {
      items_promised_ += members.take_number<uint64_t>("items").value_or(0);
      members.require_all_taken();
      ++trailers_;
      is_self_contained_ &= consistency == "consistent";
    } else if (const auto max_ttl = members.take_number<int32_t>("max_ttl")) {
      const NamedCollection collection{take_collection(members), *max_ttl};
      members.require_all_taken();
      declare_(collection);
    } else {
      Item item = take_item(members);
      members.require_all_taken();
      item.line = number;
      ++items_;
      sink_.add(item);
    }
  }

  bool is_cut_short() const { return trailers_ < headers_; }
  bool is_self_contained() const {
    return is_self_contained_ && headers_ == 1 && items_ == items_promised_;
  }

 private:
  const ItemSink& sink_;
  const std::function<void(const NamedCollection&)>& declare_;
  uint64_t headers_ = 0;
  uint64_t trailers_ = 0;
  uint64_t items_ = 0;
  uint64_t items_promised_ = 0;
  bool is_self_contained_ = true;
};

}  // namespace

std::string export_header(bool is_whole) {
  return fmt::format(R"({{"saekin_export":{},"whole":{}}})", export_version, is_whole);
}

std::string export_line(const NamedCollection& collection) {
  std::string line = R"({"collection":)";
  storage::json::append_string(line, collection.name);
  return line + fmt::format(R"(,"max_ttl":{}}})", collection.max_ttl_seconds);
}

std::string export_line(const DumpedItem& dumped) {
  const Item& item = dumped.item;
  std::string line = "{";
  append_bytes(line, "key", "key_base64", item.key);
  if (!item.collection.empty()) {
    storage::json::append_string(line.append(R"(,"collection":)"), item.collection);
  }
  storage::json::append_string(line.append(R"(,"kind":)"), dumped.kind);
  if (item.flags != 0) {
    line += fmt::format(R"(,"flags":{})", item.flags);
  }
  if (item.expiry != 0) {
    line += fmt::format(R"(,"expires":{})", item.expiry);
  }
  if (fits_in_line_as_json(item.value)) {
    line.append(R"(,"value":)").append(item.value);
  } else {
    append_bytes(line.append(","), "text", "base64", item.value);
  }
  return line + '}';
}

std::string export_trailer(bool is_consistent, uint64_t items) {
  return fmt::format(R"({{"end":"{}","items":{}}})", is_consistent ? "consistent" : "changed",
                     items);
}

bool read_export(LineReader& lines, const ItemSink& sink,
                 const std::function<void(const NamedCollection&)>& on_collection) {
  ExportReader reader(sink, on_collection);
  bool has_good_line = false;
  while (const std::optional<std::string_view> line = lines.next_with_text()) {
    try {
      reader.read_line(*line, lines.number());
      has_good_line = true;
    } catch (const BadRecord& fault) {
      if (!has_good_line) {
        lines.fail(lines.number(), fmt::format("{}. This is not an export; to import plain "
                                               "records, give --key",
                                               fault.what()));
      }
      sink.refuse(lines.number(), fault.what());
    }
  }
  if (reader.is_cut_short()) {
    lines.fail(lines.number(), "the export has been cut short, so nothing is imported");
  }
  return reader.is_self_contained();
}

}  // namespace saekin::cli
