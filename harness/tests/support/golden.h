// Whole outputs, held in files. After a deliberate change, CUQUIRKS_UPDATE_GOLDEN=1 rewrites the
// files, whose diff is then the thing to review.
#pragma once

#include <string>

#include "common/text_file.h"
#include "os/system.h"
#include "tests/support/support.h"

namespace cuquirks::test {

// `path` is relative to harness/tests.
inline void expect_golden(const std::string& path, const std::string& text) {
  const std::filesystem::path file = source_folder() / "harness/tests" / path;
  if (os::variable("CUQUIRKS_UPDATE_GOLDEN")) os::write_atomically(file, text);
  EXPECT_EQ(text, read_file(file, 1 << 20)) << path;
}

}  // namespace cuquirks::test
