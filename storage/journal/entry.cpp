#include "storage/journal/entry.h"

#include <algorithm>
#include <cstring>

#include "storage/journal/extension.h"

namespace saekin::storage {
namespace {

using Kind = Change::Kind;

// After it come the flags, the expiry, the base CAS and the extension, where present, and then the
// key and the value.
#pragma pack(push, 1)
struct EntryHeader {
  Kind kind;
  bool has_flags : 1;
  bool has_expiry : 1;
  bool kept : 1;
  bool declared : 1;
  bool stale : 1;
  bool binary_key : 1;
  bool continues : 1;
  bool has_extension : 1;
  uint8_t key_bytes;
  uint32_t value_bytes;
  uint64_t number;

  bool has_base_cas() const { return kind >= Kind::touch && kind <= Kind::prepend; }

  size_t bytes_without_extension() const {
    return sizeof(EntryHeader) + (has_flags ? sizeof(uint32_t) : 0) +
           (has_expiry ? sizeof(UnixTime) : 0) + (has_base_cas() ? sizeof(uint64_t) : 0) +
           key_bytes + value_bytes;
  }
};
#pragma pack(pop)

static_assert(sizeof(EntryHeader) == entry_header_bytes);

template <typename Field>
void put_field(const Field& field, char*& at) {
  std::memcpy(at, &field, sizeof field);
  at += sizeof field;
}

template <typename Field>
Field take_field(const char*& at) {
  Field field;
  std::memcpy(&field, at, sizeof field);
  at += sizeof field;
  return field;
}

std::string_view journaled_value(const Change& change) {
  return change.is_delta() ? change.addition : change.contents.value;
}

EntryExtension extension_of(const Change& change) {
  return {change.collection, change.contents.xattrs.size(), change.contents.is_tombstone};
}

EntryExtension extension_of(const Item& item) {
  return {item.collection(), item.xattrs_bytes(), item.is_tombstone()};
}

size_t bytes_of(const EntryHeader& header, const EntryExtension& extension) {
  return header.bytes_without_extension() + (extension.is_needed() ? extension.encoded_bytes() : 0);
}

EntryHeader header_of(const Change& change, size_t value_bytes, bool continues) {
  const bool is_whole_item = change.leaves_item() && !change.is_delta();
  return {.kind = is_whole_item ? Kind::put : change.kind,
          .has_flags = change.contents.flags != 0,
          .has_expiry = change.contents.expiry != never,
          .kept = change.attributes.kept,
          .declared = change.declared,
          .stale = change.attributes.stale,
          .binary_key = change.attributes.binary_key,
          .continues = continues,
          .has_extension = extension_of(change).is_needed(),
          .key_bytes = static_cast<uint8_t>(change.key.size()),
          .value_bytes = static_cast<uint32_t>(value_bytes),
          .number = change.number};
}

char* encode_up_to_extension(const EntryHeader& header, const Change& change, char* at) {
  put_field(header, at);
  if (header.has_flags) {
    put_field(change.contents.flags, at);
  }
  if (header.has_expiry) {
    put_field(change.contents.expiry, at);
  }
  if (header.has_base_cas()) {
    put_field(change.base_cas, at);
  }
  return at;
}

char* put_text(std::string_view text, char* at) {
  return std::copy_n(text.data(), text.size(), at);
}

Change put_without_body(const Item& item, bool declared) {
  return {.kind = Kind::put,
          .declared = declared,
          .key = item.key(),
          .contents = {.flags = item.flags(), .expiry = item.expiry},
          .attributes = item.attributes(),
          .number = item.cas};
}

Decoding validate(const EntryHeader& header, uint32_t version) {
  const Kind kind = header.kind;
  if (version == 1) {
    if (kind > Kind::rule_line || header.continues || header.has_extension) {
      return Decoding::malformed;
    }
  } else if (kind > Kind::collections) {
    return Decoding::too_new;
  } else if (kind == Kind::rule_line) {
    return Decoding::malformed;
  }
  const bool needs_key =
      kind == Kind::put || kind == Kind::remove || kind == Kind::lease || header.has_base_cas();
  const bool is_valid = kind >= Kind::put && needs_key == (header.key_bytes != 0) &&
                        header.key_bytes <= key_bytes_max;
  return is_valid ? Decoding::ok : Decoding::malformed;
}

// Decodes the entry at the start of `bytes`, and removes it from them.
Decoding decode_entry(const EntryHeader& header, std::string_view& bytes,
                      std::vector<Change>& changes) {
  if (bytes.size() < header.bytes_without_extension()) {
    return Decoding::malformed;
  }
  // The change is filled in place, because copying a new one would slow a load.
  Change& change = changes.emplace_back(Kind{header.kind}, bool{header.declared});
  const char* at = bytes.data() + sizeof header;
  change.contents.flags = header.has_flags ? take_field<uint32_t>(at) : 0;
  change.contents.expiry = header.has_expiry ? take_field<UnixTime>(at) : never;
  change.base_cas = header.has_base_cas() ? take_field<uint64_t>(at) : 0;
  change.attributes.binary_key = header.binary_key;
  change.attributes.stale = header.stale;
  change.attributes.kept = header.kept;
  change.number = header.number;
  bytes.remove_prefix(static_cast<size_t>(at - bytes.data()));

  const size_t key_and_value_bytes = size_t{header.key_bytes} + header.value_bytes;
  if (header.has_extension) {
    if (const Decoding verdict = decode_extension(bytes, change); verdict != Decoding::ok) {
      return verdict;
    }
    if (bytes.size() < key_and_value_bytes) {
      return Decoding::malformed;
    }
  }
  change.key = {bytes.data(), header.key_bytes};
  (header.has_base_cas() ? change.addition : change.contents.value) = {
      bytes.data() + header.key_bytes, header.value_bytes};
  bytes.remove_prefix(key_and_value_bytes);
  return Decoding::ok;
}

}  // namespace

size_t encoded_bytes(const Change& change) {
  return bytes_of(header_of(change, journaled_value(change).size(), false), extension_of(change));
}

char* encode_entry(const Change& change, bool continues, char* destination) noexcept {
  const std::string_view value = journaled_value(change);
  const EntryHeader header = header_of(change, value.size(), continues);
  char* at = encode_up_to_extension(header, change, destination);
  if (header.has_extension) {
    at = put_text(change.contents.xattrs, extension_of(change).encode_up_to_xattrs(at));
  }
  return put_text(value, put_text(change.key, at));
}

size_t encoded_bytes(const Item& item) {
  return bytes_of(header_of(put_without_body(item, false), item.value_bytes(), false),
                  extension_of(item));
}

void encode_entry(const Item& item, bool declared, char* destination) noexcept {
  const Change change = put_without_body(item, declared);
  EntryHeader header = header_of(change, item.value_bytes(), false);
  header.has_extension = item.has_extension;
  char* at = encode_up_to_extension(header, change, destination);
  if (header.has_extension) {
    at = extension_of(item).encode_up_to_xattrs(at);
    item.copy_xattrs(at);
    at += item.xattrs_bytes();
  }
  item.copy_value(put_text(change.key, at));
}

Decoding decode_entries(std::string_view bytes, uint32_t version, std::vector<Change>& changes,
                        std::vector<size_t>* batch_ends) {
  changes.clear();
  if (batch_ends != nullptr) {
    batch_ends->clear();
  }
  bool continues = false;
  while (bytes.size() >= sizeof(EntryHeader)) {
    const char* at = bytes.data();
    const auto header = take_field<EntryHeader>(at);
    if (const Decoding verdict = validate(header, version); verdict != Decoding::ok) {
      return verdict;
    }
    if (const Decoding verdict = decode_entry(header, bytes, changes); verdict != Decoding::ok) {
      return verdict;
    }
    continues = header.continues;
    if (batch_ends != nullptr && !continues) {
      batch_ends->push_back(changes.size());
    }
  }
  // A batch never spans frames, which is what makes it atomic on disk.
  return bytes.empty() && !continues ? Decoding::ok : Decoding::malformed;
}

}  // namespace saekin::storage
