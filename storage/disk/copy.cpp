#include "storage/disk/copy.h"

#include <stdexcept>

#include "storage/disk/files/file_writer.h"

namespace saekin::storage {
namespace {

void copy_frames(FileReader& reader, FileWriter& writer) {
  Frame frame;
  while (reader.next()) {
    for (const Entry& entry : reader.entries()) {
      frame.add(entry);
    }
    writer.write(frame, reader.clock());
  }
  reader.check_finished();
}

}  // namespace

void copy_sound_part(Survey& survey, Folder& destination) {
  if (!list_data_files(destination).empty()) {
    throw std::runtime_error(destination.path() + " holds data already; name a new folder");
  }
  const FileReader& first = survey.snapshot ? *survey.snapshot : survey.journals.front().reader;
  const uint64_t generation = first.name().generation;

  if (survey.journals.empty()) {
    FileWriter(destination, {generation, FileName::Kind::journal}).publish({.cas = survey.cas});
  }
  for (auto& [reader, clock] : survey.journals) {
    FileWriter writer(destination, reader.name());
    copy_frames(reader, writer);
    if (&reader != &survey.journals.back().reader) {
      writer.seal(clock);
    }
    writer.publish({clock, survey.cas});
  }

  FileWriter writer(destination, {generation, FileName::Kind::snapshot});
  if (survey.snapshot) {
    copy_frames(*survey.snapshot, writer);
  }
  writer.seal(0);
  writer.publish({});
}

}  // namespace saekin::storage
