// Where a result goes, and which files it may replace.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "os/output.h"

namespace cuquirks::run {

// `out` is a file if it ends in .json, and then gets "-gpuN" if `device` is given. Otherwise it is
// a folder, and the file has a name that no other run or machine will choose.
std::filesystem::path choose_result_path(const std::filesystem::path& out,
                                         const std::string& gpu_name, std::optional<int> device);

extern const os::FileKind kResultFile;

}  // namespace cuquirks::run
