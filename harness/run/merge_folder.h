// ctest runs each case as a test of its own, and ends with this.
#pragma once

#include <string>

#include "common/errors.h"
#include "run/gate_settings.h"

namespace cuquirks::run {

struct MergeOptions {
  std::string folder, out;
  std::string program;  // this command, as the user typed it
  bool under_ctest = false;
  GateSettings gate;
};

ExitCode merge_folder(const MergeOptions& options);

}  // namespace cuquirks::run
