// Upgrades the folders in tests/fixtures/format-1, and interrupts the upgrade at every disk
// operation. tests/blackbox/test_upgrade.py checks their contents against the replies of the
// released server.

#include <filesystem>
#include <fstream>
#include <iterator>

#include <gtest/gtest.h>

#include "server/setup/rules_file.h"
#include "storage/recovery/verification.h"
#include "tests/seed.h"
#include "tests/storage/recovery/durable_store.h"

namespace saekin::storage {
namespace {

class Upgrade : public testing::TestWithParam<const char*> {
 protected:
  Upgrade() {
    const auto path = std::filesystem::path(SAEKIN_FIXTURES) / "format-1" / GetParam();
    start_.rules = server::read_rules_file(path / "rules.toml");
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (const std::string name = entry.path().filename(); name.starts_with('0')) {
        std::ifstream file(entry.path(), std::ios::binary);
        const std::string bytes(std::istreambuf_iterator<char>(file), {});
        original_[name] = {bytes, bytes.size()};
      }
    }
    expected_ = contents_of(original_);
  }

  // The CAS of a sequence is omitted, because loading may increase the sequence and assign a new
  // CAS.
  std::map<std::string, std::string> contents_of(const MemoryFolder::Files& files) const {
    MemoryFolder folder(files);
    DurableStore store(folder, start_);
    std::map<std::string, std::string> contents;
    const auto describe = [&](const Item& item) {
      const uint64_t cas = item.key() == "seq::user" ? 0 : uint64_t{item.cas};
      const Json facts{item.flags(), item.expiry + 0, cas, bool{item.kept}};
      contents[std::string(item.key())] = facts.dump() + item.value();
    };
    for (Cursor cursor; store.walk(cursor, describe);) {
    }
    for (const RuleTally& rule : store.tallies()) {
      contents["entries of " + rule.name] = std::to_string(rule.entries);
    }
    return contents;
  }

  void upgrade(MemoryFolder& folder) const {
    DurableStore store(folder, start_);
    EXPECT_EQ(store.data.bytes_before_snapshot(), 0);
    store.take_snapshot();
    EXPECT_GT(store.data.bytes_before_snapshot(), 0);
  }

  Start start_;
  MemoryFolder::Files original_;
  std::map<std::string, std::string> expected_;
};

INSTANTIATE_TEST_SUITE_P(Fixture, Upgrade, testing::Values("stopped", "killed-in-snapshot"));

TEST_P(Upgrade, LosesNothingToAKillOrAPowerCut) {
  ASSERT_GT(expected_.size(), 50);
  std::mt19937_64 random(test_seed());
  std::vector<MemoryFolder::Files> images;
  MemoryFolder folder(original_);
  folder.before_step = [&] {
    images.insert(images.end(), {folder.files(), folder.files_after_power_cut(random)});
    return 0;
  };
  upgrade(folder);
  images.push_back(folder.files());

  EXPECT_GT(images.size(), 60);
  for (size_t index = 0; index < images.size(); ++index) {
    EXPECT_TRUE(contents_of(images[index]) == expected_) << "image " << index;
  }
  EXPECT_EQ(verify_folder(folder).last_old_format_generation, 0);
}

TEST_P(Upgrade, LosesNothingToACrashInACompactionOfTheOldFiles) {
  std::mt19937_64 random(test_seed());
  MemoryFolder folder(original_);
  DurableStore store(folder, start_);
  folder.before_step = [&] {
    EXPECT_TRUE(contents_of(folder.files_after_power_cut(random)) == expected_);
    return 0;
  };
  store.compact();
  EXPECT_NE(verify_folder(folder).snapshot->skipped_bytes(), 0);
  EXPECT_TRUE(contents_of(folder.files()) == expected_);
}

TEST_P(Upgrade, LosesNothingToAFullDisk) {
  for (size_t first_failure = 0;; ++first_failure) {
    size_t steps = 0;
    MemoryFolder folder(original_);
    folder.before_step = [&] { return steps++ >= first_failure ? ENOSPC : 0; };
    try {
      upgrade(folder);
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(mentions(error.what(), "No space left"));
    }
    ASSERT_TRUE(contents_of(folder.files()) == expected_) << "step " << first_failure;
    if (steps <= first_failure) {
      EXPECT_GT(steps, 30);
      return;
    }
  }
}

}  // namespace
}  // namespace saekin::storage
