// Under ctest each case is a run of its own, whose results `merge` joins at the end.
#pragma once

#include <filesystem>

#include "common/errors.h"
#include "common/text_file.h"
#include "os/system.h"

namespace cuquirks::run {

// Each start of ctest chooses a new one, outside the build, so that nodes can share a build.
inline std::filesystem::path ctest_folder() {
  const std::string folder = os::variable("CUQUIRKS_CTEST_FOLDER").value_or("");
  if (folder.empty()) throw InputError("--ctest needs CUQUIRKS_CTEST_FOLDER, which ctest sets");
  return path_from_utf8(folder);
}

}  // namespace cuquirks::run
