#include "os/output.h"

#include "tests/os/child.h"
#include "tests/os/racing_drafts.h"

namespace cuquirks::test {
namespace {

namespace fs = std::filesystem;
using testing::UnorderedElementsAre;

class Output : public testing::Test {
 protected:
  static constexpr os::FileKind kNote{
      "a note", [](const fs::path& file) { return os::has_near_start(file, "note"); }};

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder_.path())) {
      found.push_back(to_utf8(entry.path().filename()));
    }
    return found;
  }
  // Some file systems keep times in whole seconds.
  void write_earlier(std::string_view content) const {
    os::write_atomically(path_, content);
    fs::last_write_time(path_, fs::last_write_time(path_) - std::chrono::hours(1));
  }

  os::TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "a.txt";
};

TEST_F(Output, ReplacesAnEmptyFileOrOneOfItsKind) {
  for (const char* earlier : {"", "old note"}) {
    write_earlier(earlier);
    os::check_output(path_, kNote);
    EXPECT_EQ(content_of(path_), earlier);
    os::write_output(path_, kNote, "new note");
    EXPECT_EQ(content_of(path_), "new note");
    EXPECT_THAT(names(), UnorderedElementsAre("a.txt"));
  }
}

TEST_F(Output, NeverReplacesAForeignOrReadOnlyFile) {
  const auto expect_kept = [&](const char* content, const char* cause) {
    EXPECT_THAT([&] { os::check_output(path_, kNote); }, RefusesInput(cause));
    EXPECT_THAT([&] { os::write_output(path_, kNote, "new note"); }, RefusesInput(cause));
    const os::Draft draft(path_);
    draft.write("new note");
    EXPECT_NE(draft.save_over_earlier(kNote), path_);
    EXPECT_EQ(content_of(path_), content);
  };
  write_earlier("a letter");
  expect_kept("a letter", "is not a note");
  write_earlier("old note");
  fs::permissions(path_, fs::perms::owner_read);
  expect_kept("old note", "it is read-only");
  fs::permissions(path_, fs::perms::owner_all);
}

TEST_F(Output, DraftsThatEndTogetherAllKeepTheirContent) {
  const auto over_earlier = [](const os::Draft& draft) { return draft.save_over_earlier(kNote); };
  race_drafts(folder_.path() / "new/a.txt", &os::Draft::save_as_new);
  race_drafts(folder_.path() / "partial/a.txt", &os::Draft::save_as_partial);
  race_drafts(folder_.path() / "free/a.txt", over_earlier);
  path_ = folder_.path() / "taken/a.txt";
  write_earlier("old note");
  race_drafts(path_, over_earlier);
}

TEST_F(Output, APartialDraftTakesTheDestinationOnlyIfItIsEmpty) {
  write_earlier("");
  for (const char* name : {"a.txt", "a.partial.txt", "a.partial-2.txt"}) {
    const os::Draft draft(path_);
    draft.write(name);
    EXPECT_EQ(draft.save_as_partial(), folder_.path() / name);
  }
  EXPECT_EQ(content_of(path_), "a.txt");
  EXPECT_EQ(names().size(), 3U);
}

}  // namespace
}  // namespace cuquirks::test
