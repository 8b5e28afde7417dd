#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>

#include "tests/os/racing_drafts.h"

namespace {
std::atomic<int> link_error{0};
}

// It takes the place of the C library's, so that a test can stage another kind of file system.
extern "C" int link(const char* from, const char* to) noexcept {
  if (link_error == 0) return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
  // A second draft beside the name is on the right disk.
  errno = link_error == EXDEV ? link_error.exchange(0) : link_error.load();
  return -1;
}

namespace cuquirks::test {
namespace {

namespace fs = std::filesystem;

class PosixOutput : public testing::Test {
 protected:
  ~PosixOutput() override { link_error = 0; }

  static constexpr os::FileKind kAnyFile{"a file", [](const fs::path&) { return true; }};
  os::TemporaryFolder folder_;
  fs::path path_ = folder_.path() / "a.txt";
};

TEST_F(PosixOutput, ClaimsNamesWithoutHardLinks) {
  link_error = EPERM;
  race_drafts(path_, &os::Draft::save_as_new);
}

TEST_F(PosixOutput, TakesANameOnAnotherDisk) {
  const os::Draft draft(path_);
  draft.write("new");
  link_error = EXDEV;
  EXPECT_EQ(content_of(draft.save_as_new()), "new");
  EXPECT_EQ(link_error, 0);
}

TEST_F(PosixOutput, WritesThroughALinkEvenIfItsFileIsMissing) {
  fs::create_symlink("target", path_);
  for (const char* content : {"old", "new"}) {
    os::write_output(path_, kAnyFile, content);
    EXPECT_TRUE(fs::is_symlink(path_));
    EXPECT_EQ(content_of(folder_.path() / "target"), content);
  }
}

TEST_F(PosixOutput, KeepsTheMode) {
  os::write_output(path_, kAnyFile, "old");
  for (const auto mode : {fs::perms{0600}, fs::perms{0666}}) {
    fs::permissions(path_, mode);
    os::write_output(path_, kAnyFile, "new");
    const os::Draft whole(path_), part(path_);
    whole.write("whole");
    part.write("part");
    EXPECT_EQ(whole.save_over_earlier(kAnyFile), path_);
    EXPECT_EQ(fs::status(path_).permissions(), mode);
    EXPECT_EQ(fs::status(part.save_as_partial()).permissions(), mode);
  }
}

TEST_F(PosixOutput, KeepsTheOwner) {
  os::write_output(path_, kAnyFile, "old");
  if (chown(path_.c_str(), 123, 456) != 0) GTEST_SKIP() << "only root may give a file away";
  os::write_output(path_, kAnyFile, "new");
  struct stat status {};
  ASSERT_EQ(stat(path_.c_str(), &status), 0);
  EXPECT_EQ(std::pair(status.st_uid, status.st_gid), std::pair(123U, 456U));
}

TEST_F(PosixOutput, KeepsTheAccessList) {
  constexpr const char* kName = "system.posix_acl_access";
  // The kernel's form of "user::rw-, user:123:r--, group::---, mask::r--, other::---".
  const std::array<std::uint32_t, 11> list{2,   0x60001, ~0U, 0x40002, 123, 0x4,
                                           ~0U, 0x40010, ~0U, 0x20,    ~0U};
  os::write_output(path_, kAnyFile, "old");
  if (setxattr(path_.c_str(), kName, list.data(), sizeof list, 0) != 0) {
    GTEST_SKIP() << "this file system has no access lists";
  }
  os::write_output(path_, kAnyFile, "new");
  std::array<std::uint32_t, 11> kept{};
  getxattr(path_.c_str(), kName, kept.data(), sizeof kept);
  EXPECT_EQ(kept, list);
}

}  // namespace
}  // namespace cuquirks::test
