// What each system's platform files must agree on.
#include "io/platform.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "io/atomic_file.h"
#include "io/atomic_folder.h"
#include "io/text_file.h"
#include "support/files.h"
#include "weft/error.h"

namespace weft {
namespace {

using Mode = platform::File::Mode;

void put_text(platform::File& file, std::string_view text) {
  file.write(std::as_bytes(std::span(text)));
}

TEST(Platform, NamesAreUtf8AndBytesAreKept) {
  const test::TempDir folder;
  const std::string contents("a\r\nb\n\x1a\0c", 8);
  const std::filesystem::path path = folder.path() / u8"naïve 中 🙂.txt";
  write_file_atomically(path, contents);
  EXPECT_EQ(read_file_bytes(path), contents);
  EXPECT_TRUE(platform::File(path, Mode::read).name().ends_with("naïve 中 🙂.txt"));
}

TEST(Platform, WrongPathsAreTheCallersFault) {
  const test::TempDir folder;
  EXPECT_THROW(read_file_bytes(folder.path() / "absent"), NotFoundError);
  EXPECT_THROW(read_file_bytes(folder.path()), NotFoundError);
  EXPECT_THROW(platform::File(folder.path() / "a" / "b", Mode::create), NotFoundError);
  EXPECT_THROW(platform::File(folder.write("there", ""), Mode::create), IoError);
}

TEST(Platform, AppendsAfterAnotherWriterAndAfterTruncating) {
  const test::TempDir folder;
  const std::filesystem::path path = folder.write("log", "a");
  platform::File first(path, Mode::append);
  platform::File second(path, Mode::append);
  put_text(first, "b");
  put_text(second, "c");
  put_text(first, "d");
  first.sync();
  EXPECT_EQ(test::read_file(path), "abcd");
  first.truncate();
  put_text(second, "e");
  EXPECT_EQ(first.size(), 1U);
}

TEST(Platform, MapsAnyOffsetPrivately) {
  const test::TempDir folder;
  std::string contents(200'000, '\0');
  for (size_t at = 0; at < contents.size(); ++at) contents[at] = static_cast<char>(at % 251);
  const std::filesystem::path path = folder.write("data", contents);
  for (const size_t offset : {0, 1, 4096, 16'385, 65'535, 65'536, 199'900}) {
    const auto bytes = platform::File(path, Mode::read).map(offset, 100);
    ASSERT_NE(bytes, nullptr);
    EXPECT_EQ(std::string(reinterpret_cast<char*>(bytes.get()), 100), contents.substr(offset, 100));
    std::fill_n(bytes.get(), 100, std::byte{7});
  }
  EXPECT_TRUE(test::read_file(path) == contents);
  const platform::File file(path, Mode::read);
  EXPECT_EQ(file.map(199'901, 100), nullptr);
  std::byte pair[2] = {};
  file.read_at(252, pair);
  EXPECT_EQ(pair[1], std::byte{2});
  EXPECT_THROW(file.read_at(199'999, pair), IoError);
}

TEST(Platform, ALockLastsUntilItsFileCloses) {
  const test::TempDir folder;
  platform::File first(folder.path() / "lock", Mode::append);
  platform::File second(folder.path() / "lock", Mode::append);
  EXPECT_TRUE(first.try_lock());
  EXPECT_FALSE(second.try_lock());
  first = platform::File();
  EXPECT_TRUE(second.try_lock());
}

TEST(Platform, ReplacesFilesAndFolders) {
  const test::TempDir folder;
  const std::filesystem::path path = folder.write("run/file", "old");
  write_file_atomically(path, "new");
  EXPECT_EQ(test::read_file(path), "new");
  replace_folder(path.parent_path(), [](const std::filesystem::path& fresh) {
    write_file_atomically(fresh / "file", "newer");
  });
  EXPECT_EQ(test::read_file(path), "newer");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace weft
