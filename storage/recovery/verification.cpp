#include "storage/recovery/verification.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <span>
#include <stdexcept>

#include "storage/recovery/manifest.h"
#include "storage/schema/catalog.h"
#include "storage/schema/rule_comparison.h"

namespace saekin::storage {
namespace {

using FileKind = FileName::Kind;

// A running server can change the folder during an attempt to read it.
constexpr int attempts_max = 10;

struct OpenFiles {
  std::optional<FileReader> snapshot;  // This is the newest one.
  std::vector<FileReader> journals;    // These have its generation or a later one.
};

OpenFiles open_listed_files(Folder& folder) {
  std::vector<FileName> names = list_data_files(folder);
  std::erase_if(names, [](const FileName& name) { return name.is_partial; });
  OpenFiles files;
  const auto newest = std::find_if(names.rbegin(), names.rend(), [](const FileName& name) {
    return name.kind == FileKind::snapshot;
  });
  if (newest != names.rend()) {
    files.snapshot.emplace(folder, *newest);
  }
  for (const FileName& name : names) {
    if (name.kind == FileKind::journal &&
        (!files.snapshot || name.generation >= newest->generation)) {
      files.journals.emplace_back(folder, name);
    }
  }
  return files;
}

// A running server may remove a file after it was listed. Once a file is open, it stays readable.
OpenFiles open_files(Folder& folder) {
  for (int listings = 1;; ++listings) {
    try {
      return open_listed_files(folder);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory || listings == attempts_max) {
        throw;
      }
    }
  }
}

bool has_synced_frames(const FileReader& journal) {
  return !journal.header() || journal.header()->synced_bytes > file_header_bytes(journal.version());
}

class Verifier {
 public:
  explicit Verifier(Folder& folder) : folder_(folder) {}

  Verification run() && {
    // The manifest is read first, so that a running server cannot make it newer than the files.
    const std::optional<Manifest> manifest = check_manifest();
    OpenFiles files = open_files(folder_);
    if (files.snapshot && !check_folder_id(*files.snapshot)) {
      files.snapshot.reset();
    }
    std::erase_if(files.journals,
                  [this](const FileReader& file) { return !check_folder_id(file); });

    if (files.snapshot) {
      read_snapshot(std::move(*files.snapshot));
    } else if (!manifest && verification_.damage.empty() && is_first_start(files.journals)) {
      return {};
    } else if (!files.journals.empty()) {
      note_missing({files.journals.front().name().generation, FileKind::snapshot});
    }
    if (verification_.snapshot || !files.journals.empty()) {
      read_journals(files.journals);
    }
    if (manifest && verification_.damage.empty()) {
      compare_with(*manifest);
    }
    if (last_frame_term_ == 0) {
      verification_.history.forget_terms();
    }
    return std::move(verification_);
  }

 private:
  std::optional<Manifest> check_manifest() {
    if (!has_manifest(folder_)) {
      return std::nullopt;
    }
    const std::optional<Manifest> manifest = read_manifest(folder_);
    if (manifest) {
      verification_.folder_id = manifest->folder_id;
    } else {
      verification_.damage.push_back(absl::StrCat(
          folder_.path_of(manifest_name), " is damaged at offset 0: the checksum does not match"));
    }
    return manifest;
  }

  // Returns false for a file of another folder, which even a salvage must not read.
  bool check_folder_id(const FileReader& file) {
    const uint64_t id = file.header() ? file.header()->folder_id : 0;
    if (verification_.folder_id == 0) {
      verification_.folder_id = id;
    } else if (id != 0 && id != verification_.folder_id) {
      note_damage(file, 0, "it belongs to another data folder");
      return false;
    }
    return true;
  }

  void compare_with(const Manifest& manifest) {
    const std::optional<FileReader>& snapshot = verification_.snapshot;
    if (!snapshot || snapshot->name().generation < manifest.snapshot_generation) {
      note_missing({manifest.snapshot_generation, FileKind::snapshot});
    } else if (verification_.journals.back().reader.name().generation <
               manifest.journal_generation) {
      note_missing({manifest.journal_generation, FileKind::journal});
    }
  }

  // A first start creates a journal before its snapshot, and may have been stopped in between.
  static bool is_first_start(std::span<FileReader> journals) {
    return std::ranges::all_of(journals, [](FileReader& journal) {
      return journal.name().generation == 1 && !has_synced_frames(journal) &&
             journal.trailing_bytes() == 0;
    });
  }

  void read_snapshot(FileReader reader) {
    read_through(reader);
    verification_.history.note_snapshot(reader.name().generation,
                                        std::max(walk_end_, verification_.position));
    if (!reader.is_sealed()) {
      note_bad_frame(reader);
    } else if (const uint64_t end = reader.end_with_seal(); reader.size() != end) {
      note_damage(reader, end, "there are bytes past its end");
    }
    reader.rewind();
    verification_.snapshot = std::move(reader);
  }

  void read_journals(std::span<FileReader> rest) {
    uint64_t generation =
        (verification_.snapshot ? *verification_.snapshot : rest.front()).name().generation;
    for (bool has_successor = true; has_successor; ++generation) {
      if (rest.empty() || rest.front().name().generation != generation) {
        if (!rest.empty() || verification_.journals.empty() || !has_appeared(generation)) {
          note_missing({generation, FileKind::journal});
        }
        break;
      }
      FileReader& reader = rest.front();
      rest = rest.subspan(1);
      read_through(reader);
      has_successor = reader.is_sealed();
      if (!has_successor) {
        check_unsealed_end(reader, rest);
      }
      const UnixTime clock = reader.frame().clock;
      reader.rewind();
      verification_.journals.push_back({std::move(reader), clock});
      note_high_water(verification_.journals.back().reader, clock);
    }
    for (const FileReader& dropped : rest) {
      note_high_water(dropped, 0);
    }
  }

  void read_through(FileReader& reader) {
    if (!reader.header()) {
      note_damage(reader, 0, "its header is not sound");
    } else if (reader.version() != format_version) {
      verification_.last_old_format_generation = reader.name().generation;
    }
    for (note_place(reader); reader.next(); note_place(reader)) {
      last_frame_term_ = reader.frame().term;
      verification_.position = std::max(verification_.position, reader.frame().end_position);
      CopyRoom room{.largest_frame_bytes = std::ssize(reader.encoded_entries())};
      for (const Change& change : reader.changes()) {
        note_entry(change, reader);
        room.appended_bytes += std::ssize(change.addition);
      }
      verification_.copy_room = verification_.copy_room + room;
    }
    verification_.position = std::max(verification_.position, reader.frame().end_position);
  }

  void note_place(const FileReader& reader) {
    if (reader.name().kind == FileKind::journal) {
      verification_.history.note_place(
          {verification_.position, reader.name().generation, reader.end()});
    }
  }

  // A journal is synced before the next one is. If a later one has synced frames, this one must be
  // complete.
  void check_unsealed_end(FileReader& reader, std::span<FileReader> later) {
    const uint64_t synced_bytes = reader.header().value_or(FileHeader()).synced_bytes;
    if (reader.end() < synced_bytes || std::ranges::any_of(later, has_synced_frames)) {
      note_bad_frame(reader);
      return;
    }
    uint64_t bytes = reader.trailing_bytes();
    for (FileReader& dropped : later) {
      bytes += dropped.trailing_bytes();
    }
    if (bytes != 0) {
      verification_.torn_tail =
          absl::StrCat(path_of(reader.name()), " has an unfinished tail of ", bytes,
                       " bytes at offset ", reader.end(), ", never synced");
    }
  }

  // Whether a running server has started this journal since the files were listed.
  bool has_appeared(uint64_t generation) const {
    return std::ranges::any_of(list_data_files(folder_), [&](const FileName& name) {
      return name.kind == FileKind::journal && !name.is_partial && name.generation >= generation;
    });
  }

  void note_entry(const Change& change, const FileReader& reader) {
    ++verification_.entries;
    verification_.item_estimate.note(change);
    verification_.has_items |= change.kind == Change::Kind::put;
    verification_.has_declared_items |= change.declared;
    if (change.kind == Change::Kind::touch) {
      verification_.last_touches[{change.collection, std::string(change.key)}] =
          verification_.entries;
    } else if (change.kind == Change::Kind::flush_at) {
      verification_.flush_at = static_cast<UnixTime>(change.number);
    } else if (change.kind == Change::Kind::flush) {
      verification_.flush_at = never;
      ++verification_.flushes;
    } else if (change.kind == Change::Kind::rule_line) {
      verification_.rules.emplace_back(change.contents.value);
    } else if (change.kind == Change::Kind::catalog) {
      note_catalog(change.contents.value, reader);
    } else if (change.kind == Change::Kind::collections) {
      note_collections(change.contents.value, reader);
    } else if (change.kind == Change::Kind::term) {
      verification_.history.note_term(term_start_in(change).value_or(TermStart()));
    } else if (change.kind == Change::Kind::time) {
      verification_.leader_time = std::max(verification_.leader_time, change.contents.expiry);
      verification_.cas = std::max(verification_.cas, change.number);
    } else if (change.kind == Change::Kind::walk_end) {
      walk_end_ = change.number;
    }
  }

  void note_catalog(std::string_view text, const FileReader& reader) {
    const std::optional<Schema> schema = decode_catalog(text);
    if (!schema) {
      throw std::runtime_error(path_of(reader.name()) + " has rules that need a newer saekin");
    }
    verification_.rules = describe_rules(*schema);
    verification_.catalog = schema;
  }

  // A snapshot's list can be later than the first ones in its journal.
  void note_collections(std::string_view text, const FileReader& reader) {
    std::optional<Collections> collections = Collections::decode(text);
    if (!collections) {
      throw std::runtime_error(path_of(reader.name()) +
                               " has collections that need a newer saekin");
    }
    std::optional<Collections>& latest = verification_.collections;
    if (!latest || collections->version() > latest->version()) {
      latest = std::move(collections);
    }
  }

  void note_high_water(const FileReader& reader, UnixTime last_frame_at) {
    const FileHeader header = reader.header().value_or(FileHeader());
    verification_.cas = std::max(verification_.cas, header.cas);
    verification_.clock_offset = reader.header() ? header.clock_offset : verification_.clock_offset;
    for (Verification::JournalFile& journal : verification_.journals) {
      journal.clock = std::max({journal.clock, header.clock, last_frame_at});
    }
  }

  void note_bad_frame(const FileReader& reader) {
    const bool is_cut = reader.size() < reader.header().value_or(FileHeader()).synced_bytes;
    note_damage(reader, std::min(reader.end(), reader.size()),
                is_cut ? "the file is cut short" : "the checksum does not match");
  }

  void note_damage(const FileReader& reader, uint64_t offset, std::string_view cause) {
    verification_.damage.push_back(absl::StrCat(path_of(reader.name()), " is damaged at offset ",
                                                offset, ": ", std::string(cause)));
  }

  void note_missing(const FileName& name) {
    verification_.damage.push_back(path_of(name) + " is missing");
  }

  std::string path_of(const FileName& name) const { return folder_.path_of(name.text()); }

  Folder& folder_;
  Verification verification_;
  Term last_frame_term_ = 0;
  Position walk_end_ = 0;
};

}  // namespace

uint64_t Verification::bytes() const {
  uint64_t sum = snapshot ? snapshot->size() - snapshot->skipped_bytes() : 0;
  for (const JournalFile& journal : journals) {
    sum += journal.reader.size() - journal.reader.skipped_bytes();
  }
  return sum;
}

Verification verify_folder(Folder& folder) {
  for (int attempts = 1;; ++attempts) {
    try {
      return Verifier(folder).run();
    } catch (const CompactedWhileRead&) {
      if (attempts == attempts_max) {
        throw;
      }
    }
  }
}

}  // namespace saekin::storage
