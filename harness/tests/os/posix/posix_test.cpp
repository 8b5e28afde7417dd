#include "os/system.h"
#include "tests/os/child.h"

namespace cuquirks::test {
namespace {

TEST(Posix, FindsProgramsOnThePath) {
  EXPECT_EQ(os::find_program("sh").value().filename(), "sh");
  EXPECT_FALSE(os::find_program("no-such-program"));
}

TEST(Posix, KnowsItsOwnPathWhenStartedThroughALink) {
  const os::TemporaryFolder folder;
  std::filesystem::create_symlink(OS_CHILD, folder.path() / "link");
  EXPECT_EQ(output_of({folder.path() / "link", {"own-program"}}),
            std::filesystem::canonical(OS_CHILD).string() + '\n');
}

}  // namespace
}  // namespace cuquirks::test
